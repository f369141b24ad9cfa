import { existsSync } from "node:fs";
import { SandboxError } from "../common/errors.ts";
import { oneLine, shellQuote } from "../common/text.ts";
import type { Context } from "../config/context.ts";
import { editConfig } from "../config/edit.ts";
import { changeGrants, readGrants } from "../network/grants.ts";
import { formatRule, parseRule } from "../network/rule.ts";
import { grantsFileOf, isUp, listRecords } from "./state/record.ts";
import { inFolder } from "./state/select.ts";

export interface GrantOptions {
  /** Only the sandbox with this name. Default: those of the folder `cwd`. */
  sandbox?: string;
  /** Every sandbox that is running. */
  all?: boolean;
  /** Later sandboxes too, through the configuration. */
  always?: boolean;
  /** Take the hosts back. */
  remove?: boolean;
  cwd: string;
}

export interface GrantChange {
  hosts: string[];
  removed: boolean;
  sandboxes: string[];
  always: boolean;
}

/** A running sandbox, and the file of the hosts that it may reach. */
interface GrantHolder {
  name: string;
  project: string;
  file: string;
}

/** Lets running sandboxes, and with `always` later ones, reach these hosts. */
export async function allowHosts(
  context: Context,
  written: string[],
  options: GrantOptions,
): Promise<GrantChange> {
  const { always = false, remove = false } = options;
  const rules = written.map(parseRule);
  const hosts = rules.map(formatRule);
  const command = ["sandbox allow", ...hosts.map(shellQuote), ...(remove ? ["--remove"] : [])];
  const holders = chooseHolders(context, options, command.join(" "));
  if (remove) assertGranted(context, holders, hosts, always);

  if (always) {
    await editConfig(context.paths.configFile, ({ network }) => {
      const others = network.allow.filter((text) => !hosts.includes(normalise(text)));
      return [[["network", "allow"], remove ? others : [...new Set([...others, ...hosts])]]];
    });
  }
  for (const { file } of holders) {
    for (const rule of rules) changeGrants(file, remove ? "remove" : "allow", rule);
  }
  return { hosts, removed: remove, sandboxes: holders.map(({ name }) => name), always };
}

/** The allowed hosts of the configuration, whose `sandbox` is null, and of running sandboxes. */
export function listGrants(
  context: Context,
  sandbox?: string,
): { host: string; sandbox: string | null }[] {
  const running = runningHolders(context);
  const holders = sandbox === undefined ? running : [findHolder(running, sandbox)];
  return [
    ...context.config.network.allow.map((text) => ({ host: normalise(text), sandbox: null })),
    ...holders.flatMap(({ name, file }) => hostsIn(file).map((host) => ({ host, sandbox: name }))),
  ];
}

function chooseHolders(context: Context, options: GrantOptions, command: string): GrantHolder[] {
  const running = runningHolders(context);
  const forLaterRuns = `For later runs: ${command} --always`;
  if (options.sandbox !== undefined) return [findHolder(running, options.sandbox, forLaterRuns)];
  // Any sandbox may have started with a saved host, so it is taken back from all.
  const meansAll = options.all || (options.always && options.remove);
  const chosen = meansAll ? running : inFolder(running, options.cwd);
  if (chosen.length > 0 || options.always) return chosen;
  if (running.length === 0) throw new SandboxError("No sandbox is running.", { fix: forLaterRuns });
  throw new SandboxError("No sandbox is running in this folder.", {
    fix: `Add --all, or --sandbox with one of: ${namesOf(running)}`,
  });
}

function findHolder(running: GrantHolder[], name: string, fixIfNone?: string): GrantHolder {
  const named = running.find((holder) => holder.name === name.toLowerCase());
  if (named) return named;
  const fix = running.length > 0 ? `Running: ${namesOf(running)}` : fixIfNone;
  throw new SandboxError(`No sandbox named "${oneLine(name, 40)}" is running.`, { fix });
}

function assertGranted(
  { config }: Context,
  holders: GrantHolder[],
  hosts: string[],
  always: boolean,
): void {
  const granted = holders.flatMap(({ file }) => hostsIn(file));
  if (always) granted.push(...config.network.allow.map(normalise));
  const unknown = hosts.find((host) => !granted.includes(host));
  if (unknown === undefined) return;
  const fix = "List them with: sandbox allow";
  throw new SandboxError(`There is no grant for ${unknown}.`, { fix });
}

/** A sandbox that has not yet opened its network, or has closed it, has no file. */
function runningHolders({ paths: { state } }: Context): GrantHolder[] {
  return listRecords(state)
    .filter(isUp)
    .map((record) => ({ ...record, file: grantsFileOf(state, record) }))
    .filter(({ file }) => existsSync(file))
    .sort((a, b) => a.name.localeCompare(b.name));
}

function hostsIn(file: string): string[] {
  return readGrants(file).map(formatRule);
}

function normalise(host: string): string {
  return formatRule(parseRule(host));
}

function namesOf(holders: GrantHolder[]): string {
  return holders.map(({ name }) => name).join(", ");
}
