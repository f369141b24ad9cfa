import { usageError } from "../common/errors.ts";
import { oneLine } from "../common/text.ts";
import type { Context } from "../config/context.ts";
import { findHarness } from "../harnesses/registry.ts";
import type { Target } from "../harnesses/types.ts";

/** Reads `name` or `name@version`. A tag such as `latest` is looked up. */
export async function resolveTarget(context: Context, spec: string): Promise<Target> {
  const [name = "", ...rest] = spec.split("@");
  const harness = findHarness(name, context.harnesses);
  const version = rest.length > 0 ? rest.join("@").replace(/^v(?=\d)/i, "") : harness.pin;
  if (version === harness.pin || /^\d+\.\d+\.\d+[\w.+-]{0,60}$/.test(version))
    return { harness, version };
  const { npmPackage } = harness.recipe;
  if (!npmPackage || !/^[a-z][\w-]{0,60}$/i.test(version)) {
    throw usageError(
      `"${oneLine(version, 60)}" is not a version of ${harness.title}.`,
      `Give a whole one, as in ${harness.name}@${harness.pin}`,
    );
  }
  const { versionOfTag } = await import("../images/npm.ts");
  return resolveTarget(
    context,
    `${name}@${await versionOfTag(npmPackage, version.toLowerCase(), context.env)}`,
  );
}

/** The named harnesses; with `all`, every agent; otherwise the configured ones. */
export async function resolveTargets(
  context: Context,
  specs: string[],
  all = false,
): Promise<Target[]> {
  const everyAgent = all
    ? context.harnesses.filter(({ probes }) => probes).map(({ name }) => name)
    : [];
  const wanted =
    all || specs.length > 0 ? [...specs, ...everyAgent] : context.config.openshell.harnesses;
  const targets = await Promise.all(wanted.map((spec) => resolveTarget(context, spec)));
  return [...new Map(targets.map((target) => [specOf(target), target])).values()];
}

/** How a user names this target. */
export function specOf({ harness, version }: Target): string {
  return version === harness.pin ? harness.name : `${harness.name}@${version}`;
}
