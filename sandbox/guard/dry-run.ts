import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import * as z from "zod";
import { usageError } from "../../common/errors.ts";
import { INSIDE } from "../../common/inside.ts";
import { connectorNames } from "../../config/connectors.ts";
import type { Context } from "../../config/context.ts";
import { type Assessment, createGuard, type Policy } from "../../guard/guard.ts";
import { PROJECT_RULES } from "../../guard/packs.ts";
import type { Action } from "../../guard/types.ts";
import { placeOf, watchPolicy } from "./policy.ts";
import { notify, print } from "../../cli/output.ts";

export type Tester = (action: Action, cwd: string) => Assessment;

/** The policy that a run of this harness in this folder would start with. */
export function loadPolicy(
  context: Context,
  connector: string | undefined,
  project: string,
): Policy {
  return watchPolicy(context, {
    names: connectorNames(context, connector),
    project,
    warn: (text) => notify(`sandbox: ${text}`),
  })();
}

/** Judges as a run in `cwd` would with a person present, and records nothing. */
export function createTester(context: Context, connector: string | undefined): Tester {
  const shared = loadPolicy(context, connector, "/dev/null");
  let last: { project: string; guard: ReturnType<typeof createGuard> } | undefined;
  return (action, cwd) => {
    const project = resolve(cwd.replace(/^~(?=\/|$)/, INSIDE.home));
    if (last?.project !== project) {
      const policy = existsSync(join(project, PROJECT_RULES))
        ? loadPolicy(context, connector, project)
        : shared;
      const place = placeOf(context, project);
      last = {
        project,
        guard: createGuard({
          policy: () => policy,
          place,
          abilities: { ask: true, mask: false },
          record() {},
        }),
      };
    }
    const { kind, ...input } = action;
    return last.guard.assess({ tool: kind, input, cwd: project, actions: [action] });
  };
}

const caseSchema = z.object({ command: z.string(), cwd: z.string().nullish() });

/** Answers each `{command, cwd}` line of the input with one line. An unreadable line is answered too, as a block. */
export async function testLines(test: Tester, defaultCwd: string): Promise<void> {
  let [number, firstBad] = [0, 0];
  for await (const text of createInterface({
    input: process.stdin,
    crlfDelay: Number.POSITIVE_INFINITY,
  })) {
    number++;
    if (text.trim() === "") continue;
    const line = readCase(text.trim());
    if (!line) firstBad ||= number;
    const result = line && test({ kind: "shell", command: line.command }, line.cwd || defaultCwd);
    const { rule, severity } = result
      ? (result.findings[0] ?? {})
      : { rule: "input.unreadable", severity: "CRITICAL" };
    print(JSON.stringify({ verdict: result?.verdict ?? "block", rule, severity }));
  }
  if (firstBad)
    throw usageError(
      `Line ${firstBad} of the input is not JSON of the form {"command": "...", "cwd": "..."}.`,
    );
}

function readCase(text: string): z.output<typeof caseSchema> | undefined {
  try {
    return caseSchema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}
