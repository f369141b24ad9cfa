import type { Command } from "commander";
import { SandboxError, usageError } from "../../common/errors.ts";
import { type Context, loadContext } from "../../config/context.ts";
import { type BuiltImage, listImages } from "../../images/store.ts";
import { openImageBuilder } from "../../sandbox/images/builder.ts";
import { resolveTarget } from "../../sandbox/targets.ts";
import { createProgress } from "../progress.ts";
import { removeImages } from "./remove.ts";

export function define(command: Command): void {
  command
    .description("Remove images and their evidence")
    .argument("[image...]", "a harness (all its versions), name@version, a tag or an ID")
    .option("--all", "every image that this tool built, with the base")
    .option("--json", "print what was removed as JSON")
    .action(async (names: string[], options: { all?: boolean; json?: boolean }) => {
      if (names.length === 0 && !options.all)
        throw usageError("Name an image, or add --all.", "See them with: sandbox image list");
      const context = loadContext();
      const builder = await openImageBuilder(context, createProgress());
      const images = await listImages(builder.engine);
      const chosen = options.all
        ? images
        : (await Promise.all(names.map((name) => select(context, images, name)))).flat();
      await removeImages(builder, [...new Set(chosen)], { ...options, strict: true });
    });
}

async function select(context: Context, images: BuiltImage[], name: string): Promise<BuiltImage[]> {
  const isId = /^(sha256:)?[\da-f]{12,64}$/.test(name);
  let found = images.filter(
    ({ id, tags }) =>
      tags.includes(name) || (isId && id.includes(`:${name.replace("sha256:", "")}`)),
  );
  if (!isId && !name.includes("/")) {
    const { harness, version } = await resolveTarget(context, name);
    found = images.filter(
      (image) =>
        image.harness === harness.name && (!name.includes("@") || image.version === version),
    );
  }
  if (found.length === 0)
    throw new SandboxError(`There is no image for ${name}.`, {
      fix: "See them with: sandbox image list",
    });
  return found;
}
