import type { Command } from "commander";
import { loadContext } from "../../config/context.ts";
import { RUNTIMES } from "../../harnesses/shared/recipe.ts";
import { planBase, planRuntime } from "../../images/plan.ts";
import { architectureOf, type BuiltImage, listImages } from "../../images/store.ts";
import { type ImageBuilder, openImageBuilder, plansFor } from "../../sandbox/images/builder.ts";
import { createProgress } from "../progress.ts";
import { removeImages } from "./remove.ts";

export function define(command: Command): void {
  command
    .description("Remove the images that `run` would no longer choose")
    .option("--dry-run", "only say what would go")
    .option("--json", "print what was removed as JSON")
    .action(async (options: { dryRun?: boolean; json?: boolean }) => {
      const builder = await openImageBuilder(loadContext(), createProgress());
      const outdated: BuiltImage[] = [];
      for (const image of await listImages(builder.engine))
        if (!(await isCurrent(builder, image))) outdated.push(image);
      await removeImages(builder, outdated, options);
    });
}

/** Whether today's inputs give this image. One of a harness that this configuration lacks is not ours to judge. */
async function isCurrent(
  builder: ImageBuilder,
  { role, harness: name, version, tags }: BuiltImage,
): Promise<boolean> {
  const { config, harnesses } = builder.context;
  if (role === "base") {
    const [base, architecture] = [planBase(config.image), await architectureOf(builder.engine)];
    return [base, ...RUNTIMES.map((name) => planRuntime(name, base, architecture))].some(
      ({ tag }) => tags.includes(tag),
    );
  }
  const harness = harnesses.find((candidate) => candidate.name === name);
  if (!harness || !version) return tags.length > 0;
  return tags.includes((await plansFor(builder, { harness, version }))[role].tag);
}
