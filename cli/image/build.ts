import type { Command } from "commander";
import { loadContext } from "../../config/context.ts";
import type { Target } from "../../harnesses/types.ts";
import type { RuntimeName } from "../../runtime/types.ts";
import { openImageBuilder } from "../../sandbox/images/builder.ts";
import { buildAndCheck, openCheckBackend } from "../../sandbox/images/check.ts";
import { resolveTargets } from "../../sandbox/targets.ts";
import type { ImageReport } from "../../verify/report.ts";
import { runtimeOption } from "../choices.ts";
import { notify } from "../output.ts";
import { createProgress } from "../progress.ts";
import { reportOnEach } from "./reports.ts";

interface Options {
  all?: boolean;
  force?: boolean;
  verify: boolean;
  base?: string;
  runtime?: RuntimeName;
  json?: boolean;
}

export function define(command: Command): void {
  command
    .description("Build images, and run the hook check on them")
    .argument("[harness...]", "name or name@version (default: the configured list)")
    .option("--all", "every agent")
    .option("--force", "build again even if nothing changed")
    .option("--no-verify", "leave out the hook check; `run` will make it")
    .option("--base <image>", "a Debian or Ubuntu image to build on")
    .addOption(runtimeOption())
    .option("--json", "print the reports as JSON")
    .action(async (specs: string[], options: Options) => {
      const context = loadContext();
      const targets = await resolveTargets(context, specs, options.all);
      const builder = {
        ...(await openImageBuilder(context, createProgress())),
        base: options.base,
      };
      const backend = options.verify ? await openCheckBackend(context, options.runtime) : undefined;
      const work = (target: Target): Promise<ImageReport> =>
        buildAndCheck(builder, target, { backend, force: options.force });
      await reportOnEach(targets, work, { json: options.json, mustVerify: options.verify });
      if (!process.exitCode && options.base && options.base !== context.config.image.base) {
        notify(
          `To run on this base, pass the tag to --image, or set image.base in ${context.paths.configFile}`,
        );
      }
    });
}
