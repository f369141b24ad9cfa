import { once } from "../common/once.ts";
import { REDACTED } from "../common/redact.ts";
import type { FileOperation, Trait, Zone } from "./facts.ts";
import { type FileMatch, matchFile } from "./match/file.ts";
import type { GroupedFacts } from "./match/grouped-facts.ts";
import { matchRun } from "./match/run.ts";
import { escapeRegex, wildcard } from "./match/wildcard.ts";
import type { Severity } from "./posture.ts";
import { replaceTokens } from "./tokens.ts";

type OneOrMany<Item> = Item | readonly Item[];

/** A rule as a plain object. It applies when any one of its matchers does: see docs/policy.md. */
export interface RuleSpec {
  id: string;
  severity: Severity;
  reason: string;
  /** Strip what `contains`, `regex` or `secret` finds from the arguments, and let the call run. */
  mask?: boolean;
  run?: OneOrMany<string>;
  file?: OneOrMany<{
    op?: OneOrMany<FileOperation>;
    zone?: OneOrMany<Zone>;
    path?: OneOrMany<string>;
    except?: OneOrMany<string>;
  }>;
  trait?: OneOrMany<Trait>;
  query?: OneOrMany<string>;
  request?: OneOrMany<string>;
  env?: OneOrMany<string>;
  mcp?: OneOrMany<string>;
  /** Text anywhere in the arguments of any tool. */
  contains?: OneOrMany<string>;
  regex?: OneOrMany<string>;
  /** A key or token in the arguments: of any call, or of one that could send it out. */
  secret?: "any" | "outbound";
  /** The file that last defined it. Absent for a rule that ships with the program. */
  source?: string;
}

/** What rules are matched against. */
export interface RuleInput {
  facts: GroupedFacts;
  /** The strings in the call's arguments. */
  texts: readonly string[];
  /** Whether the arguments hold a key or token, and where it could go. */
  secret: "none" | "local" | "outbound";
}

export interface GuardRule extends RuleSpec {
  /** What in a call the rule objects to, or `undefined`. */
  find(input: RuleInput): string | undefined;
  /** `text` without what `contains`, `regex` and `secret` find. */
  strip(text: string): string;
}

/** Rules from plain objects. Each is compiled when first used, so start-up pays nothing. */
export function makeRules(specs: readonly RuleSpec[]): GuardRule[] {
  return specs.map((spec) => {
    const compiled = once(() => compileRule(spec));
    return {
      ...spec,
      find: (input) => compiled().find(input),
      strip: (text) => compiled().strip(text),
    };
  });
}

function compileRule(spec: RuleSpec): Pick<GuardRule, "find" | "strip"> {
  const sources = [...toList(spec.contains).map(escapeRegex), ...toList(spec.regex)];
  const patterns = sources.map((source) => new RegExp(source, "g"));
  const factMatchers = compileFactMatchers(spec);
  return {
    find({ facts, texts, secret }) {
      for (const match of factMatchers) {
        const found = match(facts);
        if (found !== undefined) return found;
      }
      if (spec.secret === "any" && secret !== "none") return "";
      if (spec.secret === secret) return "";
      if (patterns.some((pattern) => texts.some((text) => text.search(pattern) >= 0))) return "";
      return undefined;
    },
    strip(text) {
      const stripped = patterns.reduce((rest, pattern) => rest.replace(pattern, REDACTED), text);
      return spec.secret ? replaceTokens(stripped, () => REDACTED) : stripped;
    },
  };
}

type FactMatcher = (facts: GroupedFacts) => string | undefined;

function compileFactMatchers(spec: RuleSpec): FactMatcher[] {
  const matchers: FactMatcher[] = [];
  if (spec.run) matchers.push(matchRun(toList(spec.run)));
  for (const { op, zone, path, except } of toList(spec.file)) {
    const match: FileMatch = {
      operations: toList(op),
      zones: toList(zone),
      paths: toList(path),
      except: toList(except),
    };
    matchers.push(matchFile(match));
  }
  for (const trait of toList(spec.trait)) {
    matchers.push(({ traits }) => (traits.has(trait) ? "" : undefined));
  }
  for (const [key, sources] of [
    ["queries", toList(spec.query)],
    ["requests", toList(spec.request)],
    ["assignments", toList(spec.env)],
    ["mcp", toList(spec.mcp).map(wildcard)],
  ] as const) {
    if (sources.length === 0) continue;
    const patterns = sources.map((source) => new RegExp(source, "i"));
    matchers.push((facts) => facts[key].find((fact) => patterns.some((one) => one.test(fact))));
  }
  return matchers;
}

function toList<Item>(value: OneOrMany<Item> | undefined): readonly Item[] {
  if (value === undefined) return [];
  return Array.isArray(value) ? value : [value as Item];
}
