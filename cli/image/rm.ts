import type { Command } from "commander";
import { EXIT, usageError } from "../../common/errors.ts";
import { loadContext } from "../../config/context.ts";
import { listImages } from "../../images/store.ts";
import { openImageBuilder } from "../../sandbox/images/builder.ts";
import { findImages, removeImages } from "../../sandbox/images/remove.ts";
import { createProgress } from "../progress.ts";
import { printRemoval } from "./reports.ts";

export function define(command: Command): void {
  command
    .description("Remove images and their evidence")
    .argument("[image...]", "a harness (all its versions), name@version, a tag or an ID")
    .option("--all", "every image that this tool built, with the base")
    .option("--json", "print what was removed as JSON")
    .action(remove);
}

async function remove(names: string[], flags: { all?: boolean; json?: boolean }): Promise<void> {
  if (names.length === 0 && !flags.all) {
    throw usageError("Name an image, or add --all.", "See them with: sandbox image list");
  }
  const builder = await openImageBuilder(loadContext(), createProgress());
  const images = flags.all ? await listImages(builder.engine) : await findImages(builder, names);
  const removal = await removeImages(builder, images);
  printRemoval(removal, flags);
  if (removal.kept.length > 0) process.exitCode = EXIT.failed;
}
