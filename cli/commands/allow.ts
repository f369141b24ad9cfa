import type { Command } from "commander";
import { SandboxError, usageError } from "../../common/errors.ts";
import { oneLine, shellQuote } from "../../common/text.ts";
import { type Context, loadContext } from "../../config/context.ts";
import { editConfig } from "../../config/file.ts";
import { changeGrants, readGrants } from "../../network/grants.ts";
import { formatRule, type HostRule, parseRule } from "../../network/rule.ts";
import { grantsFileOf, isUp, readRecords } from "../../sandbox/state/record.ts";
import { formatTable, print, printJson } from "../output.ts";

type GrantFile = { sandbox: string; path: string };

interface Flags {
  sandbox?: string;
  always?: boolean;
  remove?: boolean;
  json?: boolean;
}

export function define(command: Command): void {
  command
    .argument(
      "[host...]",
      "HOST (ports 80 and 443), HOST:PORT or '*.DOMAIN'; with none, list what is allowed",
    )
    .option("--sandbox <name>", "only this sandbox (default: all that are running)")
    .option("--always", "later sandboxes too: save it in the configuration")
    .option("--remove", "take it back, for new connections")
    .option("--json", "print JSON")
    .action((hosts: string[], flags: Flags) => {
      const context = loadContext();
      const rules = hosts.map(parseRule);
      if (rules.length > 0) change(context, rules, flags);
      else if (flags.always || flags.remove)
        throw usageError("Name a host.", "For example: sandbox allow example.com --always");
      else list(context, flags);
    });
}

function change(context: Context, rules: HostRule[], flags: Flags): void {
  const { always = false, remove = false } = flags;
  const hosts = rules.map(formatRule);
  const saved = context.config.network.allow;
  const spelt = (text: string): string => formatRule(parseRule(text));
  const again = `sandbox allow ${hosts.map(shellQuote).join(" ")}${remove ? " --remove" : ""} --always`;
  const files = chooseSandboxes(context, flags, `For later runs: ${again}`);
  if (files.length === 0 && !always)
    throw new SandboxError("No sandbox is running.", { fix: `For later runs: ${again}` });
  if (remove) {
    const held = [
      ...(always ? saved.map(spelt) : []),
      ...files.flatMap(({ path }) => readGrants(path).map(formatRule)),
    ];
    const unknown = hosts.find((host) => !held.includes(host));
    if (unknown)
      throw new SandboxError(`There is no grant for ${unknown}.`, {
        fix: "List them with: sandbox allow",
      });
  }

  if (always) {
    const others = saved.filter((text) => !hosts.includes(spelt(text)));
    editConfig(context.paths.configFile, [
      [["network", "allow"], remove ? others : [...new Set([...others, ...hosts])]],
    ]);
  }
  for (const file of files)
    for (const rule of rules) changeGrants(file.path, remove ? "remove" : "allow", rule);

  const sandboxes = files.map(({ sandbox }) => sandbox);
  const where = [...sandboxes, ...(always ? ["later sandboxes"] : [])].join(", ");
  if (flags.json) printJson({ hosts, removed: remove, sandboxes, always });
  else print(`${remove ? "Removed" : "Allowed"} ${hosts.join(", ")} for ${where}.`);
}

function list(context: Context, flags: Flags): void {
  const grants = [
    ...context.config.network.allow.map((text) => ({
      host: formatRule(parseRule(text)),
      sandbox: null,
    })),
    ...chooseSandboxes(context, flags).flatMap(({ sandbox, path }) =>
      readGrants(path).map((rule) => ({ host: formatRule(rule), sandbox })),
    ),
  ];
  if (flags.json) printJson(grants);
  else if (grants.length === 0) print("No host has been allowed.");
  else
    print(
      formatTable([
        ["HOST", "SANDBOX"],
        ...grants.map(({ host, sandbox }) => [host, sandbox ?? "(always)"]),
      ]),
    );
}

function chooseSandboxes({ paths }: Context, { sandbox }: Flags, fixIfNone?: string): GrantFile[] {
  const running = readRecords(paths.state)
    .filter(isUp)
    .map((record) => ({ sandbox: record.name, path: grantsFileOf(paths.state, record) }));
  if (sandbox === undefined) return running;
  const named = running.filter((file) => file.sandbox === sandbox.toLowerCase());
  if (named.length > 0) return named;
  const fix =
    running.length > 0 ? `Running: ${running.map((file) => file.sandbox).join(", ")}` : fixIfNone;
  throw new SandboxError(`No sandbox named "${oneLine(sandbox, 40)}" is running.`, { fix });
}
