import { resolve } from "node:path";
import { type Command, Option } from "commander";
import { shellQuote } from "../../common/text.ts";
import { loadContext } from "../../config/context.ts";
import { type RenderOptions, renderImage } from "../../sandbox/images/render.ts";
import { print, printJson } from "../output.ts";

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
    .action(render);
}

async function render(spec: string, flags: RenderOptions & { json?: boolean }): Promise<void> {
  const out = resolve(flags.out);
  const written = await renderImage(loadContext(), spec, { ...flags, out });
  if (flags.json) return printJson(written);
  print(`Wrote ${out}. ${flags.download ? "Build" : "Add --download, and then build"} it with:`);
  for (const { tag, folder } of written) {
    print(`  docker build --network host -t ${tag} ${shellQuote(folder)}`);
  }
}
