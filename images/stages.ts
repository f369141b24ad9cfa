import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { debugLog } from "../common/debug.ts";
import { usageError } from "../common/errors.ts";
import type { Engine } from "../runtime/docker/engine.ts";
import { hasDied, ownerMark } from "../runtime/docker/orphans.ts";

const debug = debugLog("build");

const LABEL = "sandbox.stage";
const FROM_LINE = /^FROM +(?:--\S+ +)?(\S+)(?: +AS +(\S+))?.*\r?\n/i;
const RETRY_MS = 250;
const MAX_RETRIES = 40;

const listSchema = z.array(z.object({ Id: z.string(), Labels: z.object({ [LABEL]: z.string() }) }));

/** Names one build of this process, so that it never removes the stages of another. */
export function newBuildMark(): string {
  return `${ownerMark()}/${randomUUID()}`;
}

/** Whether a Dockerfile has a stage that takes the host's package settings, tokens included. */
export function hasBuilderStage(dockerfile: string): boolean {
  return /^COPY machine\/ /m.test(dockerfile);
}

/** Labels the stages that the image does not keep, so that they can be found after a kill. */
export function labelStages(dockerfile: string, mark: string): string {
  const lastToFirst = dockerfile.split(/^(?=FROM )/im).reverse();
  let keptParent: string | undefined;
  const labelled = lastToFirst.map((stage, index) => {
    const [line, from, name] = FROM_LINE.exec(stage) ?? [];
    const isParent = name !== undefined && name.toLowerCase() === keptParent;
    if (index === 0 || isParent) {
      refuseMachineSettings(stage);
      keptParent = from?.toLowerCase();
      return stage;
    }
    if (!line) return stage;
    return `${line}LABEL ${LABEL}=${JSON.stringify(mark)}\n${stage.slice(line.length)}`;
  });
  return labelled.reverse().join("");
}

/**
 * Removes the stages of dead processes, and those of the build with this mark. Returns false if
 * some are left: the engine may be down, or may still be ending a step.
 */
export async function removeStages({ api }: Engine, mark?: string): Promise<boolean> {
  let stages: z.output<typeof listSchema>;
  try {
    stages = listSchema.parse(await api.listImages({ filters: { label: [LABEL] } }));
  } catch (error) {
    debug.dropped("list the builder stages")(error);
    return false;
  }
  let allRemoved = true;
  for (const { Id, Labels } of stages) {
    if (Labels[LABEL] !== mark && !hasDied(Labels[LABEL])) continue;
    try {
      await api.getImage(Id).remove({ force: true });
    } catch (error) {
      debug.dropped(`remove the builder stage ${Id}`)(error);
      allRemoved = false;
    }
  }
  return allRemoved;
}

/**
 * Removes an aborted build's stages, and waits up to ten seconds for the engine to let go of them.
 * The engine may still commit the step that it was on, so two passes in a row must succeed.
 */
export async function removeStagesOfAbortedBuild(engine: Engine, mark: string): Promise<void> {
  let wasClear = false;
  for (let retries = 0; retries < MAX_RETRIES; retries++) {
    const isClear = await removeStages(engine, mark);
    if (isClear && wasClear) return;
    wasClear = isClear;
    await sleep(RETRY_MS);
  }
}

function refuseMachineSettings(keptStage: string): void {
  if (!hasBuilderStage(keptStage)) return;
  throw usageError(
    "The Dockerfile copies machine/ into its last stage, which would put this machine's package settings in the image.",
    "Install in an earlier stage, and take the result with COPY --from",
  );
}
