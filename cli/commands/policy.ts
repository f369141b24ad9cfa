import { text as readAll } from "node:stream/consumers";
import type { Command } from "commander";
import { stringify } from "yaml";
import { usageError } from "../../common/errors.ts";
import { closest, oneLine } from "../../common/text.ts";
import { loadContext } from "../../config/context.ts";
import { changePosture } from "../../config/posture.ts";
import type { Assessment } from "../../guard/guard.ts";
import type { Action } from "../../guard/types.ts";
import { createDryRun, type DryRunOptions, loadPolicy } from "../../sandbox/guard/dry-run.ts";
import { runtimeOption } from "../choices.ts";
import { testLines } from "../guard/test-lines.ts";
import { formatTable, notify, print, printJson } from "../output.ts";

interface Flags {
  connector?: string;
  json?: boolean;
}

interface TestFlags extends Flags {
  jsonl?: boolean;
  cwd?: string;
  read?: string;
  write?: string;
  fetch?: string;
}

export function define(command: Command): void {
  const add = (usage: string, summary: string): Command =>
    command
      .command(usage)
      .description(summary)
      .option("--connector <harness>", "for this harness (default: the global posture)")
      .option("--json", "print JSON");

  add("test [command...]", "Say what the guard would do with a command, and why. Nothing is run")
    .option("--jsonl", "read {command, cwd} lines, and write a verdict line for each")
    .option("--cwd <folder>", "the project (default: this folder)")
    .option("--read <path>", "judge reading a file instead")
    .option("--write <path>", "judge writing a file instead")
    .option("--fetch <url>", "judge fetching an address instead")
    .showHelpAfterError("Put the command in quotes: sandbox policy test 'rm -rf build'")
    .action(test);
  add("show [rule]", "List the rules in force, or print one in full")
    .addOption(runtimeOption())
    .action(show);
  add("disable <rule>", "Turn a rule off, in running sandboxes too").action((id, flags) =>
    turn(id, false, flags),
  );
  add("enable <rule>", "Turn a rule back on").action((id, flags) => turn(id, true, flags));
}

async function test(words: string[], flags: TestFlags): Promise<void> {
  const tester = createDryRun(loadContext(), dryRunOptions(flags));
  const cwd = flags.cwd ?? process.cwd();
  if (flags.jsonl) return testLines(tester, cwd);
  const assessment = tester(await chooseAction(words, flags), cwd);
  const { verdict, raw, findings } = assessment;
  if (flags.json) printJson({ verdict, raw, ...findings[0], findings });
  else print(describe(assessment));
}

async function chooseAction(words: string[], { read, write, fetch }: TestFlags): Promise<Action> {
  if (read) return { kind: "read", path: read };
  if (write) return { kind: "write", path: write };
  if (fetch) return { kind: "fetch", url: fetch };
  if (words.length > 0) return { kind: "shell", command: words.join(" ") };
  const command = process.stdin.isTTY ? "" : await readAll(process.stdin);
  if (!command)
    throw usageError(
      "Give a command to judge.",
      "For example: sandbox policy test 'git reset --hard'",
    );
  return { kind: "shell", command };
}

function describe({ verdict, raw, findings }: Assessment): string {
  const notes = {
    ask: "a block where the agent cannot ask, or nobody is there",
    allow: "no rule objects",
  };
  const note = raw === verdict ? notes[verdict as keyof typeof notes] : `the rule calls for ${raw}`;
  const lines = findings.flatMap(({ rule, severity, matched, reason }) => [
    `  ${rule} (${severity})${matched ? `: ${oneLine(matched)}` : ""}`,
    `    ${oneLine(reason, 600)}`,
  ]);
  return [note ? `${verdict}: ${note}` : verdict, ...lines].join("\n");
}

async function show(id: string | undefined, flags: Flags & { runtime?: string }): Promise<void> {
  if (flags.runtime === "openshell")
    return (await import("../guard/show-policy.ts")).showPolicy(loadContext(), flags);
  const { posture, rules } = loadPolicy(loadContext(), process.cwd(), dryRunOptions(flags));
  const specs = rules.map(({ find, strip, ...spec }) => ({
    ...spec,
    enabled: !posture.disabled_rules.includes(spec.id),
  }));
  if (id !== undefined) {
    const spec = findRule(id, specs);
    const { enabled, source, ...written } = spec;
    if (flags.json) printJson(spec);
    else print(stringify({ rules: [written] }, { lineWidth: 0 }).trimEnd());
  } else if (flags.json) printJson({ posture, rules: specs });
  else {
    const rows = specs.map((spec) => [
      spec.id,
      spec.enabled ? spec.severity : "off",
      spec.source ?? "built in",
      oneLine(spec.reason.split(". ")[0] ?? "", 100),
    ]);
    print(formatTable([["RULE", "SEVERITY", "FROM", "REASON"], ...rows]));
  }
}

async function turn(written: string, on: boolean, flags: Flags): Promise<void> {
  const context = loadContext();
  const { posture, rules } = loadPolicy(context, process.cwd(), dryRunOptions(flags));
  const { id } = findRule(written, [
    ...rules,
    ...posture.disabled_rules.map((off) => ({ id: off })),
  ]);
  const without = (ids: string[]): string[] => ids.filter((other) => other !== id);
  await changePosture(context, flags.connector, [
    [["disabled_rules"], (current) => [...without(current.disabled_rules), ...(on ? [] : [id])]],
  ]);
  if (flags.json) printJson({ rule: id, enabled: on, connector: flags.connector });
  else
    print(
      `${id} is ${on ? "on" : "off"} for ${flags.connector ?? "every harness"}.${on ? "" : ` To turn it back on: sandbox policy enable ${id}`}`,
    );
}

function dryRunOptions({ connector }: Flags): DryRunOptions {
  return { connector, warn: (text) => notify(`sandbox: ${text}`) };
}

function findRule<Item extends { id: string }>(id: string, rules: readonly Item[]): Item {
  const found = rules.find((rule) => rule.id.toLowerCase() === id.toLowerCase());
  if (found) return found;
  const guess = closest(
    id,
    rules.map((rule) => rule.id),
  );
  throw usageError(
    `There is no rule "${oneLine(id, 80)}".`,
    guess ? `Did you mean ${guess}?` : "List them with: sandbox policy show",
  );
}
