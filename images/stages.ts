import * as z from "zod";
import { usageError } from "../common/errors.ts";
import type { Engine } from "../runtime/docker/engine.ts";
import { hasDied, ownerMark } from "../runtime/docker/orphans.ts";

const LABEL = "sandbox.stage";

const listSchema = z.array(z.object({ Id: z.string(), Labels: z.object({ [LABEL]: z.string() }) }));

/** Whether a Dockerfile has a stage that takes the host's package settings, tokens and all. */
export function hasBuilderStage(dockerfile: string): boolean {
  return /^COPY machine\/ /m.test(dockerfile);
}

/** Labels the stages that the image does not keep, so that they can be found even after their build was killed. */
export function labelStages(dockerfile: string, owner = ownerMark()): string {
  const stages = dockerfile.split(/^(?=FROM )/im).reverse();
  let parent: string | undefined;
  const labelled = stages.map((stage, index) => {
    const [line = "", from, name] =
      /^FROM +(?:--\S+ +)?(\S+)(?: +AS +(\S+))?.*\r?\n/i.exec(stage) ?? [];
    const kept = index === 0 || (name !== undefined && name.toLowerCase() === parent);
    if (!kept)
      return line
        ? `${line}LABEL ${LABEL}=${JSON.stringify(owner)}\n${stage.slice(line.length)}`
        : stage;
    parent = from?.toLowerCase();
    if (!hasBuilderStage(stage)) return stage;
    throw usageError(
      "The Dockerfile copies machine/ into its last stage, which would put this machine's package settings in the image.",
      "Install in an earlier stage, and take the result with COPY --from",
    );
  });
  return labelled.reverse().join("");
}

/**
 * Removes the stages of this process and of dead ones. It is false where some are left: the engine may still be ending
 * a killed build's step, or be down.
 */
export async function removeStages({ api }: Engine): Promise<boolean> {
  try {
    for (const { Id, Labels } of listSchema.parse(
      await api.listImages({ filters: { label: [LABEL] } }),
    ))
      if (Labels[LABEL] === ownerMark() || hasDied(Labels[LABEL]))
        await api.getImage(Id).remove({ force: true });
    return true;
  } catch {
    return false;
  }
}
