import { usageError } from "../../common/errors.ts";
import type { Progress } from "../../common/progress.ts";
import { oneLine } from "../../common/text.ts";
import type { Context } from "../../config/context.ts";
import type { Target } from "../../harnesses/types.ts";
import type { Builder } from "../../images/build.ts";
import { type Plans, planImages } from "../../images/plan.ts";
import { clearKilledBuilds } from "../../images/scratch.ts";
import { architectureOf, type Image, inspectImage, tagImage } from "../../images/store.ts";
import { type Engine, findEngine } from "../../runtime/docker/engine.ts";
import type { Backend } from "../../session/backend.ts";

/** An engine, with the settings for building on it and a place to report progress. */
export interface ImageBuilder extends Builder {
  context: Context;
  /** `--base`, which beats the configuration. */
  base?: string;
}

const BY_DIGEST = /^\w[\w./:-]*@sha256:[\da-f]{64}$/;

/** Finds the engine unless one is given, and cleans up after builds that were killed. */
export async function openImageBuilder(
  context: Context,
  progress: Progress,
  engine?: Engine,
): Promise<ImageBuilder> {
  const { env, paths } = context;
  const builder = {
    context,
    env,
    progress,
    scratchDir: paths.state.downloads,
    engine: engine ?? (await findEngine(env)),
  };
  await clearKilledBuilds(builder);
  return builder;
}

export interface ImageSource {
  context: Context;
  backend: Backend;
  progress: Progress;
  /** Ends a build or a check. */
  signal?: AbortSignal;
}

/** The image for a backend to start: the one that `reference` names, or else the current one. */
export async function imageForBackend(
  { context, backend, progress, signal }: ImageSource,
  target: Target,
  reference?: string,
): Promise<Image> {
  // A digest names one content, as an ID does.
  if (backend.pullsByDigest && reference !== undefined && BY_DIGEST.test(reference)) {
    return { reference, id: reference, sizeBytes: 0 };
  }
  const builder = await openImageBuilder(context, progress, await backend.engine());
  return obtainImage({ ...builder, signal }, target, reference);
}

/** The image that `reference` names, or else the current one, which is built if it is missing. */
export async function obtainImage(
  builder: ImageBuilder,
  target: Target,
  reference?: string,
): Promise<Image> {
  if (reference !== undefined) {
    const named = await inspectImage(builder.engine, reference);
    if (named) return named;
    throw usageError(`The engine has no image "${oneLine(reference)}".`, "Build or pull it first.");
  }
  const current = await currentImage(builder, target);
  if (current) return current;
  const image = await buildUntagged(builder, target);
  await tagImage(builder.engine, image.id, image.reference);
  return image;
}

/** The image that the current inputs give, if it has been built. */
export async function currentImage(
  builder: ImageBuilder,
  target: Target,
): Promise<Image | undefined> {
  const plans = await plansFor(builder, target);
  return inspectImage(builder.engine, plans.agent.tag);
}

export async function buildUntagged(
  builder: ImageBuilder,
  target: Target,
  force = false,
): Promise<Image> {
  const { buildImage } = await import("../../images/build.ts");
  return buildImage(builder, await plansFor(builder, target), { force });
}

export async function plansFor(
  { context, engine, base }: ImageBuilder,
  target: Target,
): Promise<Plans> {
  const { image } = context.config;
  return planImages(target, { ...image, base: base ?? image.base }, await architectureOf(engine));
}
