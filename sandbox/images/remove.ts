import { SandboxError } from "../../common/errors.ts";
import type { Context } from "../../config/context.ts";
import { RUNTIMES } from "../../harnesses/shared/recipe.ts";
import { planBase, planRuntime } from "../../images/plan.ts";
import { architectureOf, type BuiltImage, listImages, removeImage } from "../../images/store.ts";
import { dropEvidence } from "../../verify/evidence.ts";
import { resolveTarget } from "../targets.ts";
import { type ImageBuilder, plansFor } from "./builder.ts";

export interface ImageRemoval {
  removed: string[];
  /** Those that a container or another image needs. */
  kept: string[];
}

const CHILDREN_FIRST = ["agent", "install", "base"];

/** Removes images with their evidence. */
export async function removeImages(
  { engine, context }: ImageBuilder,
  images: BuiltImage[],
  dryRun = false,
): Promise<ImageRemoval> {
  const ordered = CHILDREN_FIRST.flatMap((role) => images.filter((image) => image.role === role));
  if (dryRun) return { removed: ordered.map(({ reference }) => reference), kept: [] };
  const removal: ImageRemoval = { removed: [], kept: [] };
  for (const image of ordered) {
    if (await removeImage(engine, image)) {
      dropEvidence(context.paths.state, image.id);
      removal.removed.push(image.reference);
    } else {
      removal.kept.push(image.reference);
    }
  }
  return removal;
}

/** The images that these names mean: each a harness, `name@version`, a tag or an ID. */
export async function findImages(builder: ImageBuilder, names: string[]): Promise<BuiltImage[]> {
  const images = await listImages(builder.engine);
  const found = new Set<BuiltImage>();
  for (const name of names) {
    const named = images.filter(await matcherFor(builder.context, name));
    if (named.length === 0) {
      const fix = "See them with: sandbox image list";
      throw new SandboxError(`There is no image for ${name}.`, { fix });
    }
    for (const image of named) found.add(image);
  }
  return [...found];
}

/** The images that `run` would no longer choose. */
export async function findOutdatedImages(builder: ImageBuilder): Promise<BuiltImage[]> {
  const outdated: BuiltImage[] = [];
  for (const image of await listImages(builder.engine)) {
    if (!(await isCurrent(builder, image))) outdated.push(image);
  }
  return outdated;
}

async function matcherFor(context: Context, name: string): Promise<(image: BuiltImage) => boolean> {
  const [, idStart] = /^(?:sha256:)?([\da-f]{12,64})$/.exec(name) ?? [];
  if (idStart) return ({ id }) => id.startsWith(`sha256:${idStart}`);
  if (name.includes("/")) return ({ tags }) => tags.includes(name);
  const { harness, version } = await resolveTarget(context, name);
  const anyVersion = !name.includes("@");
  return (image) => image.harness === harness.name && (anyVersion || image.version === version);
}

/** Whether today's inputs give this image. */
async function isCurrent(builder: ImageBuilder, image: BuiltImage): Promise<boolean> {
  const { config, harnesses } = builder.context;
  const { role, version, tags } = image;
  if (role === "base") {
    const base = planBase(config.image);
    const architecture = await architectureOf(builder.engine);
    const runtimes = RUNTIMES.map((name) => planRuntime(name, base, architecture));
    return [base, ...runtimes].some(({ tag }) => tags.includes(tag));
  }
  const harness = harnesses.find(({ name }) => name === image.harness);
  // It may belong to another configuration's own agent, so any tag keeps it.
  if (!harness || !version) return tags.length > 0;
  const plans = await plansFor(builder, { harness, version });
  return tags.includes(plans[role].tag);
}
