import type { Context } from "../../config/context.ts";
import { createGuard } from "../../guard/guard.ts";
import type { Abilities, Guard, ToolCall } from "../../guard/types.ts";
import type { RunEventBody } from "../state/events.ts";
import { placeOf, watchPolicy } from "./policy.ts";

export interface RunGuardOptions {
  /** A `Harness` will do. */
  harness: { name: string; aliases?: readonly string[] };
  /** The project's path in the sandbox. */
  project: string;
  abilities: Abilities;
  /** Takes each verdict, and the warnings about the rule files. */
  emit(event: RunEventBody): void;
}

/** A call that has the rules compiled after the start, and before a model has answered. */
const WARM_UP = { afterMs: 750, command: "cat a | git apply > b; rm -r c; python -c 'open(d)'" };

/** The guard of a real run, with the configured posture and rules. Throws if a rule file is bad. */
export function openGuard(context: Context, options: RunGuardOptions): Guard {
  const { harness, project, abilities, emit } = options;
  let guard: Guard | undefined;

  /** Once the agent may have the terminal, a warning goes to the audit log. */
  function warn(detail: string): void {
    if (guard) guard.report({ id: "policy.not-applied", verdict: "alert", detail });
    else emit({ type: "notice", message: `sandbox: ${detail}` });
  }

  const names = [harness.name, ...(harness.aliases ?? [])];
  guard = createGuard({
    policy: watchPolicy(context, { names, project, warn }),
    place: placeOf(context, project),
    abilities,
    record: ({ event, ...judgement }) => emit({ type: event, ...judgement }),
  });

  const { afterMs, command } = WARM_UP;
  const actions: ToolCall["actions"] = [{ kind: "shell", command }];
  setTimeout(guard.preview, afterMs, {
    tool: "",
    input: { command },
    cwd: project,
    actions,
  }).unref();
  return guard;
}
