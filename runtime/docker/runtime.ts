import { setMaxListeners } from "node:events";
import type { Duplex } from "node:stream";
import { isDeepStrictEqual } from "node:util";
import { debugLog } from "../../common/debug.ts";
import { duplexOf } from "../../common/duplex.ts";
import { messageOf, SandboxError } from "../../common/errors.ts";
import { once } from "../../common/once.ts";
import type { Box, BoxSpec } from "../types.ts";
import { agentUser, describeContainer } from "./container.ts";
import { createContainer } from "./create.ts";
import type { Engine } from "./engine.ts";
import { execInContainer } from "./exec.ts";
import {
  askEngineFeatures,
  type EngineFeatures,
  looksLikeRootfulDocker,
  ROOTFUL_DOCKER,
} from "./features.ts";
import { removeContainer } from "./orphans.ts";
import { hijack, splitOutput } from "./streams.ts";

const debug = debugLog("engine");

/** Podman looks for its detach keys even without a terminal, unless it is told there are none. */
const ATTACH_QUERY = "stream=1&stdin=1&stdout=1&stderr=1&detachKeys=&";
/** How long the processes' output may still be read once their container is being removed. */
const DRAIN_MS = 1000;

/** Returns the function that starts sandboxes as containers of a Docker or Podman engine. */
export function containerStarter(engine: Engine): (spec: BoxSpec) => Promise<Box> {
  let known: EngineFeatures | undefined;

  async function start(spec: BoxSpec): Promise<Box> {
    if (!known && !looksLikeRootfulDocker(engine)) known = await askEngineFeatures(engine);
    const assumed = known ?? ROOTFUL_DOCKER;
    try {
      return await startBox(engine, spec, assumed);
    } catch (error) {
      // The engine may have refused a limit that it cannot enforce, or may be Podman after all.
      const actual = await askEngineFeatures(engine).catch(debug.dropped("ask about the engine"));
      known = actual ?? assumed;
      if (isDeepStrictEqual(describeContainer(spec, known), describeContainer(spec, assumed))) {
        throw error;
      }
      debug.dropped("start with the assumed features")(error);
      return startBox(engine, spec, known);
    }
  }

  return (spec) => start(spec).catch(throwStartError);
}

async function startBox(engine: Engine, spec: BoxSpec, features: EngineFeatures): Promise<Box> {
  const { container, warnings } = await createContainer(engine, spec, features);
  let socket: Duplex | undefined;
  const stdio = new AbortController();
  setMaxListeners(0, stdio.signal);
  const remove = once(async () => {
    // Cut the processes' stdio soon, because output that nobody reads would hold up the removal.
    setTimeout(() => stdio.abort(), DRAIN_MS).unref();
    await removeContainer(container);
    socket?.destroy();
  });
  try {
    socket = await hijack(engine, `/containers/${container.id}/attach?${ATTACH_QUERY}`);
    const { stdout, stderr } = splitOutput(socket);
    stderr.resume();
    await container.start();
    debug(`started container ${container.id}`);
    const { uid, gid } = agentUser(spec, features);
    return {
      channel: duplexOf(stdout, socket),
      exec: (process) =>
        execInContainer(engine, container.id, `${uid}:${gid}`, process, stdio.signal),
      notices: [...describeUnenforcedLimits(spec, features), ...warnings],
      remove,
    };
  } catch (error) {
    await remove();
    throw error;
  }
}

function describeUnenforcedLimits({ limits }: BoxSpec, features: EngineFeatures): string[] {
  const asked: (keyof EngineFeatures["limits"])[] = ["memory", "pids"];
  if (limits.cpus) asked.unshift("cpus");
  const missing = asked.filter((limit) => !features.limits[limit]).join(", ");
  if (!missing) return [];
  return [
    `This engine has no cgroup controller for these limits, so they do not hold: ${missing}.`,
  ];
}

function throwStartError(cause: unknown): never {
  if (cause instanceof SandboxError) throw cause;
  throw new SandboxError(`The engine could not start the sandbox: ${messageOf(cause)}`, {
    fix: "sandbox doctor",
    cause,
  });
}
