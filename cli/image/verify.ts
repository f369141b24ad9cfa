import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Command } from "commander";
import { messageOf, usageError } from "../../common/errors.ts";
import { withScope } from "../../common/scope.ts";
import { loadContext } from "../../config/context.ts";
import type { Target } from "../../harnesses/types.ts";
import { withDiskSize } from "../../images/store.ts";
import { findEngine } from "../../runtime/docker/engine.ts";
import { removeOrphans } from "../../runtime/docker/orphans.ts";
import type { RuntimeName } from "../../runtime/types.ts";
import { openPlatform, runtimeOption } from "../../sandbox/backends/registry.ts";
import { resolveTargets } from "../../sandbox/targets.ts";
import { verifyImage } from "../../verify/gate.ts";
import { needsAccount } from "../../verify/outcome.ts";
import { type ImageReport, reportOn } from "../../verify/report.ts";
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
      const { runtime, progress, imageFor } = await openPlatform(context, options);
      // An image that a gateway pulls needs no engine.
      const engine = await findEngine(context.env).catch(() => undefined);
      // A check that was killed may have left a container that it had not yet started.
      if (engine) await removeOrphans(engine);
      const work = (target: Target): Promise<ImageReport> =>
        withScope(async (defer) => {
          if (needsAccount(target.harness) && !options.live) return reportOn(target, undefined);
          const live = options.live
            ? await (await import("../../sandbox/images/live.ts")).openLive(
                context,
                target.harness,
                defer,
              )
            : undefined;
          const image = await imageFor(target);
          const subject = { imageId: image.id, target, runtime, hostEnv: context.env, live };
          const outcome = await verifyImage(subject, context.paths.stateDir, progress);
          return reportOn(target, engine ? await withDiskSize(engine, image) : image, outcome);
        });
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
