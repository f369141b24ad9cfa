import { appendFileSync, mkdirSync, rmSync, watch, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import * as z from "zod";
import { debugLog } from "../common/debug.ts";
import { readTextIfPresent } from "../common/files.ts";
import { formatRule, type HostRule, readRule } from "./rule.ts";

const debug = debugLog("network");

/**
 * The hosts that one run may reach, as a file with a line for each change. `sandbox allow` appends
 * to it and the proxy reads it for every connection, so no daemon is needed.
 */
export interface Grants {
  current(): HostRule[];
  onChange(listener: () => void): void;
  close(): void;
}

export type GrantAction = "allow" | "remove";

const lineSchema = z.object({
  version: z.literal(1),
  change: z.enum(["allow", "remove"]),
  rule: z.string(),
});

export function openGrants(path: string, initial: readonly HostRule[]): Grants {
  const watching = new AbortController();
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(path, initial.map((rule) => formatLine("allow", rule)).join(""), { mode: 0o600 });
  return {
    current: () => readGrants(path),
    onChange(listener) {
      try {
        watch(path, { persistent: false, signal: watching.signal }, listener).on("error", listener);
      } catch (error) {
        // Poll instead. Editors can use up all the watches that the system gives.
        debug.dropped(`watch ${path}`)(error);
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

export function changeGrants(path: string, change: GrantAction, rule: HostRule): void {
  appendFileSync(path, formatLine(change, rule), { mode: 0o600 });
}

export function readGrants(path: string): HostRule[] {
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
  } catch (error) {
    debug.dropped("read a line of the allowed hosts")(error);
    return undefined;
  }
}

function formatLine(change: GrantAction, rule: HostRule): string {
  return `${JSON.stringify({ version: 1, change, rule: formatRule(rule) })}\n`;
}
