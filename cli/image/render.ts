import { existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { type Command, Option } from "commander";
import { usageError } from "../../common/errors.ts";
import { shellQuote } from "../../common/text.ts";
import { type Context, loadContext } from "../../config/context.ts";
import type { Architecture } from "../../harnesses/shared/recipe.ts";
import { type ImagePlan, modeOf, readFolder } from "../../images/context.ts";
import { fetchDownload } from "../../images/download.ts";
import { planImages } from "../../images/plan.ts";
import { standalonePlans } from "../../images/standalone.ts";
import { resolveTarget } from "../../sandbox/targets.ts";
import { print, printJson } from "../output.ts";

interface Options {
  out: string;
  base?: string;
  arch: Architecture;
  download?: boolean;
  json?: boolean;
}

export function define(command: Command): void {
  command
    .description("Write an image's Dockerfile and build context. It needs no engine")
    .argument("<harness>", "name or name@version")
    .requiredOption(
      "--out <dir>",
      "an empty folder, or one that this image was rendered into before",
    )
    .option("--base <image>", "a Debian or Ubuntu image to build on")
    .addOption(
      new Option("--arch <name>", "the image's processor")
        .choices(["x64", "arm64"])
        .default(process.arch),
    )
    .option("--download", "also fetch the files that downloads.json lists")
    .option("--json", "print the tags and folders as JSON")
    .action(async (spec: string, options: Options) => {
      const context = loadContext();
      const out = resolve(options.out);
      const baseOptions = {
        ...context.config.image,
        base: options.base ?? context.config.image.base,
      };
      const { base, agent } = standalonePlans(
        planImages(await resolveTarget(context, spec), baseOptions, options.arch),
      );
      checkFolder(out, agent);
      const written = [
        await writePlan(context, base, join(out, "base"), options.download),
        await writePlan(context, agent, out, options.download),
      ];
      if (options.json) return printJson(written);
      print(
        `Wrote ${out}. ${options.download ? "Build" : "Add --download, and then build"} it with:`,
      );
      for (const { tag, folder } of written)
        print(`  docker build --network host -t ${tag} ${shellQuote(folder)}`);
    });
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
): Promise<{ tag: string; folder: string }> {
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
