import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { stringify as toToml } from "smol-toml";
import { INSIDE } from "../../common/inside.ts";
import { shellQuote } from "../../common/text.ts";
import type { Setup } from "../../harnesses/shared/probes.ts";
import { PROJECT_DIR } from "./types.ts";

const CONFLICT = Symbol("conflict");

/** All of these at once, or `undefined` when two of them set one thing to different values. */
export function mergeSetups(setups: readonly Setup[]): Setup | undefined {
  const files = setups.map((setup) => setup.files ?? {}).reduce(mergeValues, {});
  const env = setups.map((setup) => setup.env ?? {}).reduce(mergeValues, {});
  if (files === CONFLICT || env === CONFLICT) return undefined;
  return { files, env, args: setups.flatMap(({ args = [] }) => args) } as Setup;
}

/** A shell command that writes these files, and makes the scripts among them executable. */
export function writeFilesCommand(files: Setup["files"] = {}): string {
  const entries = Object.entries(files).map(([name, content]) => ({
    path: posix.resolve(PROJECT_DIR, name.replace(/^~(?=\/)/, INSIDE.home)),
    text: fileText(name, content),
  }));
  if (entries.length === 0) return ":";
  const commands = [
    `mkdir -p ${quoteAll(entries.map(({ path }) => posix.dirname(path)))}`,
    ...entries.map(({ path, text }) => `printf %s ${shellQuote(text)} >${shellQuote(path)}`),
  ];
  const scripts = entries.filter(({ text }) => text.startsWith("#!")).map(({ path }) => path);
  if (scripts.length > 0) commands.push(`chmod +x ${quoteAll(scripts)}`);
  return commands.join("; ");
}

function quoteAll(paths: string[]): string {
  return [...new Set(paths)].map(shellQuote).join(" ");
}

/** Writes a table as TOML or as JSON, which also serves for a YAML file. */
function fileText(path: string, content: string | object): string {
  if (typeof content === "string") return content;
  if (path.endsWith(".toml")) return `${toToml(content)}\n`;
  return `${JSON.stringify(content)}\n`;
}

function mergeValues(a: unknown, b: unknown): unknown {
  if (!isTable(a) || !isTable(b)) return isDeepStrictEqual(a, b) ? a : CONFLICT;
  const merged = new Map(Object.entries(a));
  for (const [key, value] of Object.entries(b)) {
    merged.set(key, merged.has(key) ? mergeValues(merged.get(key), value) : value);
  }
  if ([...merged.values()].includes(CONFLICT)) return CONFLICT;
  return Object.fromEntries(merged);
}

function isTable(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
