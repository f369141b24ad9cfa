import type { Command } from "commander";
import { loadContext } from "../../config/context.ts";
import type { Target } from "../../harnesses/types.ts";
import { tagImage, withDiskSize } from "../../images/store.ts";
import type { Runtime, RuntimeName } from "../../runtime/types.ts";
import { openRuntime, runtimeName, runtimeOption } from "../../sandbox/backends/registry.ts";
import {
  buildDraft,
  currentImage,
  obtainImage,
  openWorkshop,
  type Workshop,
} from "../../sandbox/images/builder.ts";
import { resolveTargets } from "../../sandbox/targets.ts";
import { loadEvidence } from "../../verify/evidence.ts";
import { ensureChecked } from "../../verify/gate.ts";
import { needsAccount } from "../../verify/outcome.ts";
import { type ImageReport, reportOn } from "../../verify/report.ts";
import { notify } from "../output.ts";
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
      const workshop = { ...(await openWorkshop(context)), base: options.base };
      const runtime = options.verify
        ? await openRuntime(context, workshop.engine, options.runtime)
        : undefined;
      const work = (target: Target): Promise<ImageReport> =>
        buildAndCheck(workshop, target, runtime, options.force);
      await reportOnEach(targets, work, { json: options.json, mustVerify: options.verify });
      if (!process.exitCode && options.base && options.base !== context.config.image.base) {
        notify(
          `To run on this base, pass the tag to --image, or set image.base in ${context.paths.configFile}`,
        );
      }
    });
}

/** Without a runtime, nothing is checked. A forced build takes the place of the last image only if it passes. */
export async function buildAndCheck(
  workshop: Workshop,
  target: Target,
  runtime?: Runtime,
  force = false,
): Promise<ImageReport> {
  const { context, engine, progress } = workshop;
  const { stateDir } = context.paths;
  // It cannot pass, so nothing is downloaded for it.
  if (runtime && needsAccount(target.harness) && !(await currentImage(workshop, target)))
    return reportOn(target, undefined);
  const previous = force ? await currentImage(workshop, target) : undefined;
  const image = await (force ? buildDraft(workshop, target, true) : obtainImage(workshop, target));
  const about = { imageId: image.id, target };
  const checked = runtime && target.harness.probes;
  const outcome = checked
    ? await ensureChecked({ ...about, runtime, hostEnv: context.env }, stateDir, progress)
    : loadEvidence(stateDir, { ...about, runtime: { name: runtimeName(context) } });
  if (previous && checked && outcome?.status !== "verified")
    return reportOn(target, { ...image, reference: image.id }, outcome);
  if (force) await tagImage(engine, image.id, image.reference);
  return reportOn(target, await withDiskSize(engine, image), outcome);
}
