import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { INSIDE } from "../../common/inside.ts";
import { connectorNames } from "../../config/connectors.ts";
import type { Context } from "../../config/context.ts";
import { type Assessment, createGuard, type Policy } from "../../guard/guard.ts";
import { PROJECT_RULES } from "../../guard/packs.ts";
import type { Action } from "../../guard/types.ts";
import { placeOf, watchPolicy } from "./policy.ts";

export interface DryRunOptions {
  /** The harness whose posture applies. Default: the global posture. */
  connector?: string;
  /** Hears of a rule file that was not applied in full. */
  warn(message: string): void;
}

export type DryRun = (action: Action, cwd: string) => Assessment;

/** Gives a function that judges as a run with a person present would, and records nothing. */
export function createDryRun(context: Context, options: DryRunOptions): DryRun {
  const userPolicy = loadPolicy(context, "/dev/null", options);
  let last: { project: string; guard: ReturnType<typeof createGuard> } | undefined;

  function guardFor(project: string): ReturnType<typeof createGuard> {
    const hasOwnRules = existsSync(join(project, PROJECT_RULES));
    const policy = hasOwnRules ? loadPolicy(context, project, options) : userPolicy;
    return createGuard({
      policy: () => policy,
      place: placeOf(context, project),
      abilities: { ask: true, mask: false },
      record: () => undefined,
    });
  }

  return (action, cwd) => {
    const project = resolve(cwd.replace(/^~(?=\/|$)/, INSIDE.home));
    if (last?.project !== project) last = { project, guard: guardFor(project) };
    const { kind, ...input } = action;
    return last.guard.assess({ tool: kind, input, cwd: project, actions: [action] });
  };
}

/** The policy that a run in this folder would start with. */
export function loadPolicy(context: Context, project: string, options: DryRunOptions): Policy {
  const names = connectorNames(context, options.connector);
  return watchPolicy(context, { names, project, warn: options.warn })();
}
