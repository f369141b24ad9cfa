import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { debugLog } from "../common/debug.ts";
import { SandboxError } from "../common/errors.ts";
import { isRunning, type Owner, thisProcess } from "../common/owner.ts";
import type { Builder } from "./build.ts";
import { removeStages } from "./stages.ts";

const debug = debugLog("build");

/** A builder, with what lasts as long as one build. */
export interface BuildJob extends Builder {
  /** Holds the build's downloads. */
  folder: string;
  /** Aborted when the caller aborts, or when a part of the build fails. */
  signal: AbortSignal;
  /** Waits for all the tasks. If one fails, it stops the others, waits, and throws that error. */
  all(tasks: Promise<void>[]): Promise<void>;
}

/** Runs `work` with a scratch folder, and removes the folder however the work ends. */
export async function withBuildJob<Result>(
  builder: Builder,
  work: (job: BuildJob) => Promise<Result>,
): Promise<Result> {
  throwIfAborted(builder);
  mkdirSync(builder.scratchDir, { recursive: true, mode: 0o700 });
  const { pid, since } = thisProcess();
  const folder = mkdtempSync(join(builder.scratchDir, `${pid}.${since}-`));
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  builder.signal?.addEventListener("abort", abort);

  async function all(tasks: Promise<void>[]): Promise<void> {
    try {
      await Promise.all(tasks);
    } catch (error) {
      // The first failure becomes the reason, so that the aborts which it causes do not hide it.
      controller.abort(error);
      await Promise.allSettled(tasks);
      throw controller.signal.reason;
    }
  }

  try {
    return await work({ ...builder, folder, signal: controller.signal, all });
  } catch (error) {
    throwIfAborted(builder);
    throw error;
  } finally {
    builder.signal?.removeEventListener("abort", abort);
    removeScratch(folder);
  }
}

/** Removes the stages and downloads of builds whose process was killed. */
export async function clearKilledBuilds({ engine, scratchDir }: Builder): Promise<void> {
  if (!existsSync(scratchDir)) return;
  try {
    const dead = readdirSync(scratchDir).filter((name) => !isRunning(ownerOf(name)));
    if (dead.length === 0) return;
    const stagesAreGone = await removeStages(engine);
    for (const name of dead) {
      removeScratch(join(scratchDir, name));
      // An empty folder stays behind, so that the next command tries again.
      if (!stagesAreGone) mkdirSync(join(scratchDir, name));
    }
  } catch (error) {
    // The state folder may be read-only, or the killed build's npm may still be writing.
    debug.dropped("clean up after killed builds")(error);
  }
}

function throwIfAborted({ signal }: Builder): void {
  if (!signal?.aborted) return;
  throw new SandboxError("The build was aborted.", { code: "ABORTED", cause: signal.reason });
}

/** Reads the owner from the name of a build's folder, which is `PID.START-RANDOM`. */
function ownerOf(folderName: string): Owner {
  const [pid, since = ""] = folderName.replace(/-.*/, "").split(".");
  return { pid: Number(pid), since };
}

function removeScratch(folder: string): void {
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}
