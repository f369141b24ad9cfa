import type { Command } from "commander";
import type { Progress } from "../../common/progress.ts";
import { type Context, loadContext } from "../../config/context.ts";
import { editConfig } from "../../config/edit.ts";
import { buildBase } from "../../images/build.ts";
import { planBase, ROOT_IMAGE } from "../../images/plan.ts";
import { type Engine, findEngine } from "../../runtime/docker/engine.ts";
import { installEngine, installPackages, thisMachine } from "../../runtime/docker/install.ts";
import { NoEngineError } from "../../runtime/docker/no-engine.ts";
import { INSTALL_OPENSHELL } from "../../runtime/openshell/cli.ts";
import { hasGateway } from "../../runtime/openshell/configured.ts";
import type { RuntimeName } from "../../runtime/types.ts";
import { openImageBuilder } from "../../sandbox/images/builder.ts";
import { buildAndCheck, openCheckBackend } from "../../sandbox/images/check.ts";
import { resolveTargets, specOf } from "../../sandbox/targets.ts";
import { runtimeOption } from "../choices.ts";
import { canAsk, confirm } from "../confirm.ts";
import { reportOnEach } from "../image/reports.ts";
import { notify, printJson } from "../output.ts";
import { createProgress } from "../progress.ts";
import { collectList } from "../run/options.ts";

interface Options {
  harness?: string[];
  runtime?: RuntimeName;
  installEngine?: boolean;
  skipImages?: boolean;
  yes?: boolean;
  json?: boolean;
}

export function define(command: Command): void {
  command
    .option("--harness <name>", "replaces the saved list (repeatable)", collectList)
    .addOption(runtimeOption())
    .option(
      "--install-engine",
      "where no engine answers, install Debian's or Ubuntu's and start it",
    )
    .option("--skip-images", "stop once the engine answers")
    .option("-y, --yes", "ask nothing; only --install-engine installs anything")
    .option("--json", "print the image reports as JSON")
    .action(async (options: Options) => {
      const context = loadContext();
      const targets = await resolveTargets(context, options.harness ?? []);
      const progress = createProgress();
      const { engine, agreed } = await obtainEngine(context, options, progress);
      notify(`Engine: ${engine.host}`);
      const backend = await openCheckBackend(context, options.runtime);
      if (!hasGateway(context.env) && !options.runtime)
        notify(`Sandboxes run on Docker. OpenShell is optional. ${INSTALL_OPENSHELL}`);
      const choices: [string[], unknown][] = [
        [["openshell", "harnesses"], options.harness && targets.map(specOf)],
        [["runtime"], options.runtime],
      ];
      const edits = choices.filter(([, value]) => value);
      if (edits.length > 0) await editConfig(context.paths.configFile, () => edits);
      if (options.skipImages) return options.json ? printJson([]) : undefined;

      const install = agreed
        ? (packages: string[]) => installPackages(thisMachine(context.env), packages, progress)
        : undefined;
      const builder = { ...(await openImageBuilder(context, progress, engine)), install };
      const { image } = context.config;
      // With a harness to build, the base is built beside its download.
      if (targets.length === 0)
        await buildBase(builder, { root: image.base ?? ROOT_IMAGE, base: planBase(image) });
      await reportOnEach(targets, (target) => buildAndCheck(builder, target, { backend }), options);
      const agent = targets.find(({ harness }) => harness.probes);
      if (!process.exitCode && agent)
        notify(`Ready. Try it with no key: sandbox run ${specOf(agent)} --mock`);
    });
}

/** `agreed`: the user allows installing packages on the host. */
async function obtainEngine(
  { env }: Context,
  options: Options,
  progress: Progress,
): Promise<{ engine: Engine; agreed: boolean }> {
  try {
    return { engine: await findEngine(env), agreed: options.installEngine === true };
  } catch (error) {
    if (!(error instanceof NoEngineError && error.installingHelps)) throw error;
    const question =
      "No container engine answers. Install Docker from the system's packages and start it?";
    const agreed =
      options.installEngine ||
      (!options.yes && canAsk() && (await confirm(question, "--install-engine")));
    if (!agreed) throw error;
    return { engine: await installEngine(thisMachine(env), progress), agreed };
  }
}
