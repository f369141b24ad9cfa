import type { Command } from "commander";
import { loadContext } from "../../config/context.ts";
import { parseDestination, pushImage } from "../../images/push.ts";
import { dockerBackend } from "../../sandbox/backends/docker.ts";
import { obtainImage, openImageBuilder } from "../../sandbox/images/builder.ts";
import { resolveTarget, specOf } from "../../sandbox/targets.ts";
import { passGate } from "../../verify/gate.ts";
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
      const { id: imageId, reference } = await obtainImage(builder, target);
      if (target.harness.probes) {
        // The gateway that will run it cannot see it yet. It is checked there again, by digest.
        const subject = {
          imageId,
          target,
          backend: dockerBackend(builder.engine),
          hostEnv: context.env,
        };
        const howToCheck = `sandbox image verify ${specOf(target)} --runtime docker`;
        await passGate(subject, context.paths.state, builder.progress, howToCheck);
      }
      const tag = destination.tag ?? reference.slice(reference.lastIndexOf(":") + 1);
      const tagged = `${destination.repository}:${tag}`;
      const image = await builder.progress.step(`Push ${tagged}`, (detail) =>
        pushImage(builder, imageId, { ...destination, tag }, detail),
      );
      const { harness, version } = target;
      if (options.json) printJson({ harness: harness.name, version, imageId, tag: tagged, image });
      else print(image);
      notify(
        `Run it on any gateway: sandbox run ${specOf(target)} --runtime openshell --image ${image}`,
      );
    });
}
