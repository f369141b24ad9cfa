import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Command } from "commander";
import { messageOf, usageError } from "../../common/errors.ts";
import { loadContext } from "../../config/context.ts";
import type { Target } from "../../harnesses/types.ts";
import type { RuntimeName } from "../../runtime/types.ts";
import { openBackend } from "../../sandbox/backends/registry.ts";
import { checkAfresh, openCheckBackend } from "../../sandbox/images/check.ts";
import { resolveTargets } from "../../sandbox/targets.ts";
import type { ImageReport } from "../../verify/report.ts";
import { runtimeOption } from "../choices.ts";
import { notify } from "../output.ts";
import { createProgress } from "../progress.ts";
import { reportOnEach } from "./reports.ts";

interface Options {
  all?: boolean;
  image?: string;
  runtime?: RuntimeName;
  live?: boolean;
  junit?: string;
  json?: boolean;
}

export function define(command: Command): void {
  command
    .description("Run the hook check afresh")
    .argument("[harness...]", "name or name@version (default: the configured list)")
    .option("--all", "every agent")
    .option("--image <ref>", "check this local image as the harness")
    .addOption(runtimeOption())
    .option("--live", "ask a real model, on your own account, in place of the mock")
    .option("--junit <file>", "also write a JUnit report")
    .option("--json", "print the reports as JSON")
    .action(async (specs: string[], options: Options) => {
      if (options.image !== undefined && (specs.length !== 1 || options.all)) {
        throw usageError(
          "--image needs exactly one harness.",
          "For example: sandbox image verify codex --image REF",
        );
      }
      const context = loadContext();
      const targets = await resolveTargets(context, specs, options.all);
      // Now, so that a bad path wastes no check, and no earlier report passes for this one's.
      if (options.junit !== undefined) writeJunit(options.junit, "");
      const backend = await (options.image === undefined
        ? openCheckBackend(context, options.runtime)
        : openBackend(context, options));
      const { image, live } = options;
      const check = { context, backend, progress: createProgress(), image, live, notify };
      const work = (target: Target): Promise<ImageReport> => checkAfresh(check, target);
      const reports = await reportOnEach(targets, work, options);
      if (options.junit === undefined) return;
      writeJunit(
        options.junit,
        (await import("../../verify/formats/junit.ts")).formatJunit(reports),
      );
    });
}

function writeJunit(file: string, xml: string): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, xml);
  } catch (error) {
    throw usageError(`Cannot write the JUnit report: ${messageOf(error)}`);
  }
}
