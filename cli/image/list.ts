import type { Command } from "commander";
import { formatSize } from "../../common/size.ts";
import { loadContext } from "../../config/context.ts";
import { listImages } from "../../images/store.ts";
import { findEngine } from "../../runtime/docker/engine.ts";
import type { RuntimeName } from "../../runtime/types.ts";
import { openEvidence } from "../../sandbox/images/check.ts";
import { reportOn } from "../../verify/report.ts";
import { runtimeOption } from "../choices.ts";
import { formatTable, print, printJson } from "../output.ts";

export function define(command: Command): void {
  command
    .alias("ls")
    .description("List the built images, with their evidence")
    .addOption(runtimeOption())
    .option("--json", "print the reports as JSON")
    .action(async (options: { runtime?: RuntimeName; json?: boolean }) => {
      const context = loadContext();
      const findEvidence = await openEvidence(context, options.runtime);
      const reports = (await listImages(await findEngine(context.env))).flatMap((image) => {
        const harness = context.harnesses.find(({ name }) => name === image.harness);
        if (!harness || image.role !== "agent" || !image.version || image.tags.length === 0)
          return [];
        const target = { harness, version: image.version };
        return reportOn(target, image, findEvidence(image.id, target));
      });
      if (options.json) return printJson(reports);
      if (reports.length === 0) return print("No images yet. Build them with: sandbox image build");
      const rows = reports.map(({ harness, version, status, tier, sizeBytes, image }) => [
        ...[harness, version, status, tier ?? "-"],
        ...[formatSize(sizeBytes), image ?? "-"],
      ]);
      print(formatTable([["HARNESS", "VERSION", "STATUS", "TIER", "SIZE", "IMAGE"], ...rows]));
    });
}
