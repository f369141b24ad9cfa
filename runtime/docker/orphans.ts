import { readlinkSync } from "node:fs";
import { hostname } from "node:os";
import type Docker from "dockerode";
import * as z from "zod";
import { isRunning, thisProcess } from "../../common/owner.ts";
import { type Engine, statusOf } from "./engine.ts";

/** Names the host process of a container, as `PLACE/PID/START`. */
export const OWNER_LABEL = "sandbox.owner";

const listSchema = z.array(z.object({ Id: z.string(), Labels: z.record(z.string(), z.string()) }));

/** Names this process. */
export function ownerMark(): string {
  const { pid, since } = thisProcess();
  return `${place()}/${pid}/${since}`;
}

/** Whether the process behind an `ownerMark` is known to have ended. */
export function hasDied(mark = ""): boolean {
  const [where, pid, since = ""] = mark.split("/");
  return where === place() && !isRunning({ pid: Number(pid), since });
}

/**
 * Removes our containers whose host process has died, and counts them. One that had started goes by itself; this is
 * for one that was only created, or that sat out a crash of the engine.
 */
export async function removeOrphans({ api }: Engine): Promise<number> {
  const all = await api.listContainers({ all: true, filters: { label: [OWNER_LABEL] } });
  const orphans = listSchema.parse(all).filter(({ Labels }) => hasDied(Labels[OWNER_LABEL]));
  await Promise.all(orphans.map(({ Id }) => removeContainer(api.getContainer(Id))));
  return orphans.length;
}

/** Resolves once the container is gone. An engine that cannot be reached has closed its stdin, which ends it too. */
export async function removeContainer(container: Docker.Container): Promise<void> {
  await container.remove({ force: true, v: true }).catch(async (error: unknown) => {
    // The engine is already removing it.
    if (statusOf(error) === 409) await container.wait({ condition: "removed" }).catch(() => {});
  });
}

/** Where a pid means the same process. Users, machines and containers may share an engine. */
function place(): string {
  const namespace = process.platform === "linux" ? readlinkSync("/proc/self/ns/pid") : "";
  return `${process.getuid?.()}@${hostname()} ${namespace}`;
}
