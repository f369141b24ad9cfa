import { readlinkSync } from "node:fs";
import { hostname } from "node:os";
import type Docker from "dockerode";
import * as z from "zod";
import { debugLog } from "../../common/debug.ts";
import { isRunning, thisProcess } from "../../common/owner.ts";
import { type Engine, statusOf } from "./engine.ts";

const debug = debugLog("engine");

/** Names the host process of a container, as `SCOPE/PID/START`. */
export const OWNER_LABEL = "sandbox.owner";

const listSchema = z.array(z.object({ Id: z.string(), Labels: z.record(z.string(), z.string()) }));

/** Names this process. */
export function ownerMark(): string {
  const { pid, since } = thisProcess();
  return `${pidScope()}/${pid}/${since}`;
}

/** Whether the process behind an `ownerMark` is known to have ended. */
export function hasDied(mark = ""): boolean {
  const [scope, pid, since = ""] = mark.split("/");
  return scope === pidScope() && !isRunning({ pid: Number(pid), since });
}

/**
 * Removes our containers whose host process has died, and counts them. One that had started goes by
 * itself; this is for one that was only created, or that sat out a crash of the engine.
 */
export async function removeOrphans({ api }: Engine): Promise<number> {
  const all = await api.listContainers({ all: true, filters: { label: [OWNER_LABEL] } });
  const orphans = listSchema.parse(all).filter(({ Labels }) => hasDied(Labels[OWNER_LABEL]));
  await Promise.all(orphans.map(({ Id }) => removeContainer(api.getContainer(Id))));
  return orphans.length;
}

/**
 * Removes a container, and resolves once it is gone. It never rejects: an engine that cannot be
 * reached has closed the container's stdin, which ends it too.
 */
export async function removeContainer(container: Docker.Container): Promise<void> {
  try {
    await container.remove({ force: true, v: true });
    debug(`removed container ${container.id}`);
  } catch (error) {
    debug.dropped(`remove container ${container.id}`)(error);
    const isBeingRemoved = statusOf(error) === 409;
    if (!isBeingRemoved) return;
    await container.wait({ condition: "removed" }).catch(debug.dropped("wait for the removal"));
  }
}

/** Names the scope in which a pid means one process. Users and machines may share an engine. */
function pidScope(): string {
  const namespace = process.platform === "linux" ? readlinkSync("/proc/self/ns/pid") : "";
  return `${process.getuid?.()}@${hostname()} ${namespace}`;
}
