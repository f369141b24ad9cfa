import { setMaxListeners } from "node:events";
import type { Duplex } from "node:stream";
import { isDeepStrictEqual } from "node:util";
import { duplexOf } from "../../common/duplex.ts";
import { messageOf, SandboxError } from "../../common/errors.ts";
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

/** Gives the function that starts sandboxes as containers of a Docker or Podman engine. */
export function containerStarter(engine: Engine): (spec: BoxSpec) => Promise<Box> {
  let known: EngineFeatures | undefined;

  async function start(spec: BoxSpec): Promise<Box> {
    if (!looksLikeRootfulDocker(engine)) known ??= await askEngineFeatures(engine);
    const traits = known ?? ROOTFUL_DOCKER;
    try {
      return await startBox(engine, spec, traits);
    } catch (error) {
      // It may have refused a limit that it cannot enforce, or be Podman after all.
      known = await askEngineFeatures(engine).catch(() => traits);
      if (isDeepStrictEqual(describeContainer(spec, known), describeContainer(spec, traits)))
        throw error;
      return startBox(engine, spec, known);
    }
  }

  return (spec) => start(spec).catch(rethrow);
}

async function startBox(engine: Engine, spec: BoxSpec, traits: EngineFeatures): Promise<Box> {
  const { container, warnings } = await createContainer(engine, spec, traits);
  let socket: Duplex | undefined;
  const cut = new AbortController();
  setMaxListeners(0, cut.signal);
  let removal: Promise<void> | undefined;
  const remove = (): Promise<void> => {
    if (removal) return removal;
    // Output that nobody reads would hold up the removal, and then this process.
    setTimeout(() => cut.abort(), 1000).unref();
    removal = removeContainer(container).finally(() => socket?.destroy());
    return removal;
  };
  try {
    // Podman looks for its detach keys even where there is no terminal, unless it is told that there are none.
    socket = await hijack(
      engine,
      `/containers/${container.id}/attach?stream=1&stdin=1&stdout=1&stderr=1&detachKeys=&`,
    );
    const { stdout, stderr } = splitOutput(socket);
    stderr.resume();
    await container.start();
    const { uid, gid } = agentUser(spec, traits);
    return {
      channel: duplexOf(stdout, socket),
      exec: (process) =>
        execInContainer(engine, container.id, `${uid}:${gid}`, process, cut.signal),
      notices: [...unenforced(spec, traits), ...warnings],
      remove,
    };
  } catch (error) {
    await remove();
    throw error;
  }
}

function unenforced({ limits }: BoxSpec, traits: EngineFeatures): string[] {
  const asked = [...(limits.cpus ? ["cpus" as const] : []), "memory", "pids"] as const;
  const missing = asked.filter((limit) => !traits.limits[limit]);
  return missing.length > 0
    ? [
        `This engine has no cgroup controller for these limits, so they do not hold: ${missing.join(", ")}.`,
      ]
    : [];
}

function rethrow(cause: unknown): never {
  if (cause instanceof SandboxError) throw cause;
  throw new SandboxError(`The engine could not start the sandbox: ${messageOf(cause)}`, {
    fix: "sandbox doctor",
    cause,
  });
}
