import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  rmSync,
  watch,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { readTextIfPresent } from "../common/files.ts";
import { isAlive } from "../common/process.ts";
import { formatRule, type Rule, readRule } from "./rule.ts";

/**
 * Each running sandbox has a file `network/grants/<name>.<pid>.jsonl` in the state folder, with a line for each
 * change. `sandbox allow` appends to it and the proxy reads it for every connection, so no daemon is needed.
 */
export interface Grants {
  current(): Rule[];
  onChange(listener: () => void): void;
  close(): void;
}

export interface GrantFile {
  sandbox: string;
  path: string;
}

export type Change = "allow" | "remove";

const lineSchema = z.object({
  version: z.literal(1),
  change: z.enum(["allow", "remove"]),
  rule: z.string(),
});

export function openGrants(stateDir: string, sandbox: string, initial: readonly Rule[]): Grants {
  const path = join(folderOf(stateDir), `${sandbox}.${process.pid}.jsonl`);
  const watching = new AbortController();
  mkdirSync(folderOf(stateDir), { recursive: true, mode: 0o700 });
  writeFileSync(path, initial.map((rule) => lineOf("allow", rule)).join(""), { mode: 0o600 });
  return {
    current: () => readGrants(path),
    onChange(listener) {
      try {
        watch(path, { persistent: false, signal: watching.signal }, listener).on("error", listener);
      } catch {
        // Editors can use up all the watches that the system gives.
        const timer = setInterval(listener, 500).unref();
        watching.signal.addEventListener("abort", () => clearInterval(timer));
      }
    },
    close() {
      watching.abort();
      rmSync(path, { force: true });
    },
  };
}

/** The files of the sandboxes that run now. Those that a killed process left behind are removed. */
export function runningGrantFiles(stateDir: string): GrantFile[] {
  const folder = folderOf(stateDir);
  return (existsSync(folder) ? readdirSync(folder) : []).flatMap((file) => {
    const [, sandbox, pid] = /^(.+)\.(\d+)\.jsonl$/.exec(file) ?? [];
    if (!sandbox) return [];
    if (isAlive(Number(pid))) return { sandbox, path: join(folder, file) };
    rmSync(join(folder, file), { force: true });
    return [];
  });
}

export function changeGrants({ path }: GrantFile, change: Change, rule: Rule): void {
  appendFileSync(path, lineOf(change, rule), { mode: 0o600 });
}

export function readGrants(path: string): Rule[] {
  const rules = new Set<string>();
  // What follows the last line break is still being written.
  for (const text of (readTextIfPresent(path) ?? "").split("\n").slice(0, -1)) {
    const line = readLine(text);
    if (line?.change === "allow") rules.add(line.rule);
    else if (line) rules.delete(line.rule);
  }
  return [...rules].flatMap((rule) => readRule(rule) ?? []);
}

function readLine(text: string): z.output<typeof lineSchema> | undefined {
  try {
    return lineSchema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

function lineOf(change: Change, rule: Rule): string {
  return `${JSON.stringify({ version: 1, change, rule: formatRule(rule) })}\n`;
}

function folderOf(stateDir: string): string {
  return join(stateDir, "network", "grants");
}
