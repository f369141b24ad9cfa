import type { Command } from "commander";
import { loadContext } from "../../config/context.ts";
import { parseDestination } from "../../images/push.ts";
import { openImageBuilder } from "../../sandbox/images/builder.ts";
import { checkAndPush } from "../../sandbox/images/push.ts";
import { resolveTarget, specOf } from "../../sandbox/targets.ts";
import { notify, print, printJson } from "../output.ts";
import { createProgress } from "../progress.ts";

export function define(command: Command): void {
  command
    .description("Push a verified image to your own registry, and print its digest")
    .argument("<harness>", "name or name@version")
    .argument("<ref>", "REGISTRY/NAME[:TAG] (default tag: that of the local image)")
    .option("--json", "print the result as JSON")
    .action(async (spec: string, ref: string, options: { json?: boolean }) => {
      const destination = parseDestination(ref);
      const context = loadContext();
      const target = await resolveTarget(context, spec);
      const builder = await openImageBuilder(context, createProgress());
      const pushed = await checkAndPush(builder, target, destination);
      const { image } = pushed;
      if (options.json) printJson(pushed);
      else print(image);
      notify(
        `Run it on any gateway: sandbox run ${specOf(target)} --runtime openshell --image ${image}`,
      );
    });
}
