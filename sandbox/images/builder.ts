import { join } from "node:path";
import { createProgress } from "../../cli/progress.ts";
import { usageError } from "../../common/errors.ts";
import { oneLine } from "../../common/text.ts";
import type { Context } from "../../config/context.ts";
import type { Target } from "../../harnesses/types.ts";
import type { Builder } from "../../images/build.ts";
import { type Plans, planImages } from "../../images/plan.ts";
import { clearKilledBuilds } from "../../images/scratch.ts";
import { architectureOf, type Image, inspectImage, tagImage } from "../../images/store.ts";
import { type Engine, findEngine } from "../../runtime/docker/engine.ts";

/** What the commands that need images work with. */
export interface Workshop extends Builder {
  context: Context;
  /** `--base`, which beats the configuration. */
  base?: string;
}

/** Opening one tidies up after builds that were killed. */
export async function openWorkshop(context: Context, engine?: Engine): Promise<Workshop> {
  const { env, paths } = context;
  const scratchDir = join(paths.stateDir, "downloads");
  const workshop = {
    context,
    env,
    scratchDir,
    engine: engine ?? (await findEngine(env)),
    progress: createProgress(),
  };
  await clearKilledBuilds(workshop);
  return workshop;
}

export async function plansFor(
  { context, engine, base }: Workshop,
  target: Target,
): Promise<Plans> {
  const { image } = context.config;
  return planImages(target, { ...image, base: base ?? image.base }, await architectureOf(engine));
}

/** The image that the current inputs give, if it has been built. */
export async function currentImage(workshop: Workshop, target: Target): Promise<Image | undefined> {
  return inspectImage(workshop.engine, (await plansFor(workshop, target)).agent.tag);
}

/** Builds without tagging. */
export async function buildDraft(
  workshop: Workshop,
  target: Target,
  force = false,
): Promise<Image> {
  const { buildImage } = await import("../../images/build.ts");
  return buildImage(workshop, await plansFor(workshop, target), { force });
}

/** The image that `--image` names, or else the current one, which is built if it is missing. */
export async function obtainImage(
  workshop: Workshop,
  target: Target,
  reference?: string,
): Promise<Image> {
  const found = await (reference === undefined
    ? currentImage(workshop, target)
    : inspectImage(workshop.engine, reference));
  if (found) return found;
  if (reference !== undefined)
    throw usageError(`The engine has no image "${oneLine(reference)}".`, "Build or pull it first.");
  const image = await buildDraft(workshop, target);
  await tagImage(workshop.engine, image.id, image.reference);
  return image;
}
