import type { Command } from "commander";
import { loadContext } from "../../config/context.ts";
import { openImageBuilder } from "../../sandbox/images/builder.ts";
import { findOutdatedImages, removeImages } from "../../sandbox/images/remove.ts";
import { createProgress } from "../progress.ts";
import { printRemoval } from "./reports.ts";

export function define(command: Command): void {
  command
    .description("Remove the images that `run` would no longer choose")
    .option("--dry-run", "only say what would go")
    .option("--json", "print what was removed as JSON")
    .action(async (flags: { dryRun?: boolean; json?: boolean }) => {
      const builder = await openImageBuilder(loadContext(), createProgress());
      const outdated = await findOutdatedImages(builder);
      printRemoval(await removeImages(builder, outdated, flags.dryRun), flags);
    });
}
