import { promisify } from "node:util";
import type Docker from "dockerode";
import * as z from "zod";
import { debugLog } from "../../common/debug.ts";
import { messageOf, usageError } from "../../common/errors.ts";
import type { BoxSpec } from "../types.ts";
import { describeContainer } from "./container.ts";
import { type Engine, statusOf } from "./engine.ts";
import type { EngineFeatures } from "./features.ts";
import { removeOrphans } from "./orphans.ts";

const debug = debugLog("engine");

const createdSchema = z.object({ Id: z.string(), Warnings: z.array(z.string()).nullish() });

/** Creates a sandbox's container. A name that a dead process holds is taken back. */
export async function createContainer(
  engine: Engine,
  spec: BoxSpec,
  features: EngineFeatures,
): Promise<{ container: Docker.Container; warnings: string[] }> {
  const { name = "", ...body } = describeContainer(spec, features);
  // The request is made by hand: dockerode's own call repeats the whole body in the URL, and drops
  // the warnings.
  const request = {
    path: "/containers/create?",
    method: "POST",
    options: { _query: { name }, _body: body },
    statusCodes: { 200: true, 201: true },
  };
  try {
    const { Id, Warnings } = createdSchema.parse(
      await promisify(engine.api.modem.dial).call(engine.api.modem, request),
    );
    debug(`created container ${Id} as ${name}, from ${spec.imageId}`);
    const warnings = (Warnings ?? [])
      .filter((text) => !/swap/i.test(text))
      .map((text) => `The engine says: ${text}`);
    return { container: engine.api.getContainer(Id), warnings };
  } catch (error) {
    if (!isNameTaken(error)) throw error;
    if ((await removeOrphans(engine)) > 0) return createContainer(engine, spec, features);
    throw usageError(
      `A sandbox named ${spec.name} is running on this engine.`,
      "Choose another name with --name",
    );
  }
}

/** Docker answers 409. Podman reports a name that is taken as a failure of its own. */
function isNameTaken(error: unknown): boolean {
  return statusOf(error) === 409 || /name .* is already in use/.test(messageOf(error));
}
