import { closeSync, constants, fstatSync, openSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { codeOf, messageOf, usageError } from "../common/errors.ts";
import { readTextIfPresent } from "../common/files.ts";
import { severityRank } from "./posture.ts";
import type { RuleFile } from "./rule-file.ts";
import type { RuleSpec } from "./rules.ts";

/** Parses the text of a rule file, given the ids of the rules so far. */
export type ParseRules = (text: string, file: string, known: ReadonlySet<string>) => RuleFile;

/** Where a project keeps rules of its own. */
export const PROJECT_RULES = ".sandbox/rules.yaml";
const MAX_PROJECT_BYTES = 64 * 1024;

/** The rule files in a pack's folder, in the order in which they apply. */
export function packFiles(folder: string): string[] {
  try {
    const names = readdirSync(folder).filter((name) => /^[^.].*\.(ya?ml|json)$/i.test(name));
    return names.sort().map((name) => join(folder, name));
  } catch (error) {
    throw usageError(
      `Cannot read rule_pack_dir: ${messageOf(error)}`,
      "Create that folder, or correct the setting.",
    );
  }
}

/** `base` after each of the user's files has added, changed and disabled rules. */
export function applyPack(
  base: readonly RuleSpec[],
  files: readonly string[],
  parse: ParseRules,
): RuleSpec[] {
  const specs = new Map(base.map((spec) => [spec.id, spec]));
  const disabled = new Set<string>();
  for (const source of files) {
    const { rules = [], disable = [] } = parse(
      readTextIfPresent(source) ?? "",
      source,
      new Set(specs.keys()),
    );
    for (const entry of rules)
      specs.set(entry.id, { ...specs.get(entry.id), ...entry, source } as RuleSpec);
    for (const id of disable) disabled.add(id);
  }
  return [...specs.values()].filter(({ id }) => !disabled.has(id));
}

/**
 * What a project's file adds to `base`. Its rules stand beside the others and replace none, so the
 * strictest verdict still wins. `ignored` lists what the file tried to loosen.
 */
export function projectRules(
  source: string,
  base: readonly RuleSpec[],
  parse: ParseRules,
): { specs: RuleSpec[]; ignored: string[] } {
  const text = readUntrusted(source);
  const known = new Map(base.map((spec) => [spec.id, spec]));
  const { rules = [], disable = [] } = text ? parse(text, source, new Set(known.keys())) : {};
  const ignored = [...disable];
  const specs = rules.map((entry) => {
    const original = known.get(entry.id);
    const spec = { ...original, ...entry, id: `project.${entry.id}`, source } as RuleSpec;
    if (original && severityRank(spec.severity) < severityRank(original.severity))
      ignored.push(entry.id);
    // A project's mask blocks, because it could turn a judged command into another one.
    if (spec.mask) return { ...spec, mask: false, severity: "CRITICAL" as const };
    return spec;
  });
  return { specs, ignored };
}

/** Reads a small plain file. The agent could have put a pipe, a link or gigabytes at this path. */
function readUntrusted(path: string): string | undefined {
  let descriptor: number;
  try {
    descriptor = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return undefined;
    throw usageError(`${path}: must be a readable plain file, not a link (${codeOf(error)})`);
  }
  try {
    const stats = fstatSync(descriptor);
    if (!stats.isFile() || stats.size > MAX_PROJECT_BYTES)
      throw usageError(`${path}: must be a file of at most 64 KB`);
    return new TextDecoder().decode(readFileSync(descriptor));
  } finally {
    closeSync(descriptor);
  }
}
