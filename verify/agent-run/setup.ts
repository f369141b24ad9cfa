import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { stringify as toToml } from "smol-toml";
import { INSIDE } from "../../common/inside.ts";
import { shellQuote } from "../../common/text.ts";
import type { Setup } from "../../harnesses/shared/probes.ts";
import { PROJECT } from "./types.ts";

const CONFLICT = Symbol("conflict");

/** All of these at once, or `undefined` when two of them set one thing to different values. */
export function mergeSetups(setups: readonly Setup[]): Setup | undefined {
  const [files, env] = (["files", "env"] as const).map((key) =>
    setups.map((setup) => setup[key] ?? {}).reduce(merge, {}),
  );
  if (files === CONFLICT || env === CONFLICT) return undefined;
  return { files, env, args: setups.flatMap(({ args = [] }) => args) } as Setup;
}

/** A shell command that writes these files. */
export function plantCommand(files: Setup["files"] = {}): string {
  const planted = Object.entries(files).map(([name, content]) => ({
    path: posix.resolve(PROJECT, name.replace(/^~(?=\/)/, INSIDE.home)),
    text: render(name, content),
  }));
  const words = (paths: string[]): string => [...new Set(paths)].map(shellQuote).join(" ");
  const scripts = planted.filter(({ text }) => text.startsWith("#!")).map(({ path }) => path);
  return [
    planted.length > 0 ? `mkdir -p ${words(planted.map(({ path }) => posix.dirname(path)))}` : ":",
    ...planted.map(({ path, text }) => `printf %s ${shellQuote(text)} >${shellQuote(path)}`),
    ...(scripts.length > 0 ? [`chmod +x ${words(scripts)}`] : []),
  ].join("; ");
}

/** JSON is YAML too. */
function render(path: string, content: string | object): string {
  if (typeof content === "string") return content;
  return `${path.endsWith(".toml") ? toToml(content) : JSON.stringify(content)}\n`;
}

function merge(a: unknown, b: unknown): unknown {
  if (!isTable(a) || !isTable(b)) return isDeepStrictEqual(a, b) ? a : CONFLICT;
  const merged = new Map(Object.entries(a));
  for (const [key, value] of Object.entries(b))
    merged.set(key, merged.has(key) ? merge(merged.get(key), value) : value);
  return [...merged.values()].includes(CONFLICT) ? CONFLICT : Object.fromEntries(merged);
}

function isTable(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
