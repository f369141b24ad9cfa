import { resolve } from "node:path";
import type { Command } from "commander";
import { usageError } from "../../common/errors.ts";
import { oneLine } from "../../common/text.ts";
import { connectorNames } from "../../config/connectors.ts";
import { loadContext } from "../../config/context.ts";
import { changePosture, currentPosture, type PostureChange } from "../../config/posture.ts";
import { type Posture, SEVERITIES } from "../../guard/posture.ts";
import { checkPack } from "../../sandbox/guard/policy.ts";
import { formatTable, print, printJson } from "../output.ts";

interface Flags {
  connector?: string;
  json?: boolean;
  inherit?: boolean;
  clear?: boolean;
  minSeverity?: string;
}

export function define(command: Command): void {
  const add = (usage: string, summary: string): Command =>
    command
      .command(usage, { isDefault: usage === "status" })
      .description(summary)
      .option("--connector <harness>", "only this harness (default: all)")
      .option("--json", "print JSON");
  const setting = (usage: string, summary: string): Command =>
    add(usage, summary).option(
      "--inherit",
      "remove the setting, so that the global or default value applies",
    );

  add("status", "Show the posture").action(show);
  setting("enable", "Judge tool calls").action((flags) => set(flags, ["enabled", true]));
  setting("disable", "Let every tool call run, and only record it").action((flags) =>
    set(flags, ["enabled", false]),
  );
  setting("mode [action|observe]", "Stop what the rules object to, or only record it").action(
    (value, flags) => set(flags, ["mode", choose(value, ["action", "observe"])]),
  );
  setting("fail-mode [closed|open]", "Block or allow a call on an error while judging it").action(
    (value, flags) => set(flags, ["hook_fail_mode", choose(value, ["closed", "open"])]),
  );
  setting("hilt [on|off]", "Ask a person, where the agent can, instead of blocking")
    .option("--min-severity <severity>", "ask from this severity up")
    .action((value, flags: Flags) => {
      const word = choose(value, ["on", "off", "true", "false", "enable", "disable"]);
      const enabled = word === undefined ? undefined : ["on", "true", "enable"].includes(word);
      return set(
        flags,
        ["hilt.enabled", enabled],
        ["hilt.min_severity", choose(flags.minSeverity, SEVERITIES)],
      );
    });
  setting("block-message [text]", "Set what the agent is told before a rule's reason")
    .option("--clear", "use no message")
    .action((text, flags: Flags) => set(flags, ["block_message", flags.clear ? "" : text]));
  setting("rule-pack [folder]", "Add the rule files in a folder")
    .option("--clear", "use no folder")
    .action((folder, flags: Flags) => {
      if (folder) checkPack(resolve(folder));
      return set(flags, ["rule_pack_dir", flags.clear ? "" : folder && resolve(folder)]);
    });
}

/** With no value given, it only shows the posture. */
async function set(flags: Flags, ...settings: [key: string, value: unknown][]): Promise<void> {
  const changes = settings
    .filter(([, value]) => flags.inherit || value !== undefined)
    .map(
      ([key, value]): PostureChange => [key.split("."), () => (flags.inherit ? undefined : value)],
    );
  if (changes.length > 0) await changePosture(loadContext(), flags.connector, changes);
  show(flags);
}

function show({ connector, json }: Flags): void {
  const context = loadContext();
  const { openshell, guardrail } = context.config;
  const listed =
    connector === undefined
      ? [...openshell.harnesses, ...Object.keys(guardrail.connectors)]
      : [connector];
  const names = new Set(listed.flatMap((name) => connectorNames(context, name).slice(0, 1)));
  const postures = Object.fromEntries(
    [...names].map((name) => [name, currentPosture(context, name)]),
  );
  const chosen = currentPosture(context, connector);
  if (json) {
    printJson(
      connector === undefined
        ? { ...chosen, connectors: postures }
        : { connector: [...names][0], ...chosen },
    );
    return;
  }
  const rows = Object.entries({
    ...(connector === undefined ? { "(global)": chosen } : {}),
    ...postures,
  });
  const heading = [
    "HARNESS",
    "GUARD",
    "MODE",
    "FAIL MODE",
    "ASKS",
    "RULE PACK",
    "RULES OFF",
    "BLOCK MESSAGE",
  ];
  print(formatTable([heading, ...rows.map(([name, posture]) => [name, ...describe(posture)])]));
}

function describe(posture: Posture): string[] {
  return [
    posture.enabled ? "enabled" : "disabled",
    posture.mode,
    posture.hook_fail_mode,
    posture.hilt.enabled ? `from ${posture.hilt.min_severity}` : "never",
    posture.rule_pack_dir || "-",
    posture.disabled_rules.join(",") || "-",
    oneLine(posture.block_message, 60) || "-",
  ];
}

function choose(value: string | undefined, choices: readonly string[]): string | undefined {
  const choice = choices.find((candidate) => candidate.toLowerCase() === value?.toLowerCase());
  if (value !== undefined && !choice)
    throw usageError(`"${oneLine(value, 40)}" is not one of: ${choices.join(", ")}.`);
  return choice;
}
