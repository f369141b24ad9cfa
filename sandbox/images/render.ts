import { existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { usageError } from "../../common/errors.ts";
import type { Context } from "../../config/context.ts";
import type { Architecture } from "../../harnesses/shared/recipe.ts";
import { type ImagePlan, modeOf, readFolder } from "../../images/context.ts";
import { fetchDownload } from "../../images/download.ts";
import { planImages } from "../../images/plan.ts";
import { standalonePlans } from "../../images/standalone.ts";
import { resolveTarget } from "../targets.ts";

export interface RenderOptions {
  /** An empty folder, or one that this image was rendered into before. */
  out: string;
  base?: string;
  arch: Architecture;
  /** Also fetch the files that the build needs. */
  download?: boolean;
}

export interface RenderedImage {
  tag: string;
  folder: string;
}

/** Writes the Dockerfiles and build contexts of an image and its base. It needs no engine. */
export async function renderImage(
  context: Context,
  spec: string,
  { out, base: chosenBase, arch, download }: RenderOptions,
): Promise<RenderedImage[]> {
  const settings = { ...context.config.image, base: chosenBase ?? context.config.image.base };
  const target = await resolveTarget(context, spec);
  const { base, agent } = standalonePlans(planImages(target, settings, arch));
  checkFolder(out, agent);
  return [
    await writePlan(context, base, join(out, "base"), download),
    await writePlan(context, agent, out, download),
  ];
}

/** A file that is left from another render would get into the image, under this one's tag. */
function checkFolder(out: string, { files }: ImagePlan): void {
  const fix = "Name a new or empty folder with --out";
  if (statSync(out, { throwIfNoEntry: false })?.isDirectory() === false)
    throw usageError(`${out} is not a folder.`, fix);
  if (existsSync(out) && readdirSync(out).length > 0 && !existsSync(join(out, "downloads.json")))
    throw usageError(`${out} is not empty.`, fix);
  const [stray] =
    ["rootfs", "install"]
      .flatMap((name) => readFolder(join(out, name), name))
      .find(([path]) => !files.has(path)) ?? [];
  if (stray) throw usageError(`${join(out, stray)} is no part of this image.`, fix);
}

async function writePlan(
  { env }: Context,
  plan: ImagePlan,
  folder: string,
  download = false,
): Promise<RenderedImage> {
  const manifest = Buffer.from(`${JSON.stringify(plan.downloads, null, 2)}\n`);
  for (const [path, content] of [...plan.files, ["downloads.json", manifest] as const]) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content, { mode: modeOf(content) });
  }
  // A build of ours fills these with the host's mirrors, and with the downloads.
  for (const path of ["machine/apt", "downloads"])
    mkdirSync(join(folder, path), { recursive: true });
  if (download)
    for (const file of plan.downloads) await fetchDownload(file, join(folder, "downloads"), env);
  return { tag: plan.tag, folder };
}
