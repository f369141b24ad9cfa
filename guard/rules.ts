import { once } from "../common/once.ts";
import { REDACTED } from "../common/redact.ts";
import type { FileOperation, Trait, Zone } from "./facts.ts";
import { type FileMatch, matchFile } from "./match/file.ts";
import type { GroupedFacts } from "./match/grouped-facts.ts";
import { matchRun } from "./match/run.ts";
import { escapeRegex, wildcard } from "./match/wildcard.ts";
import type { Severity } from "./posture.ts";

type Some<Item> = Item | readonly Item[];

/** A rule as a plain object. It applies when any one of its matchers does. docs/policy.md describes them. */
export interface RuleSpec {
  id: string;
  severity: Severity;
  reason: string;
  /** Strip what `contains` or `regex` finds from the arguments, and let the call run. */
  mask?: boolean;
  run?: Some<string>;
  file?: Some<{
    op?: Some<FileOperation>;
    zone?: Some<Zone>;
    path?: Some<string>;
    except?: Some<string>;
  }>;
  trait?: Some<Trait>;
  query?: Some<string>;
  request?: Some<string>;
  env?: Some<string>;
  mcp?: Some<string>;
  /** Text anywhere in the arguments of any tool. */
  contains?: Some<string>;
  regex?: Some<string>;
  /** The file that last defined it. Absent for a rule that ships with the program. */
  source?: string;
}

export interface Rule extends RuleSpec {
  /** What in a call the rule objects to, or `undefined`. `texts` are the strings in its arguments. */
  find(facts: GroupedFacts, texts: readonly string[]): string | undefined;
  /** `text` without what `contains` and `regex` find. */
  strip(text: string): string;
}

/** Rules from plain objects. Each is compiled when first used, so this costs nothing at start-up. */
export function makeRules(specs: readonly RuleSpec[]): Rule[] {
  return specs.map((spec) => {
    const ready = once(() => compile(spec));
    return {
      ...spec,
      find: (facts, texts) => ready().find(facts, texts),
      strip: (text) => ready().strip(text),
    };
  });
}

function compile(spec: RuleSpec): Pick<Rule, "find" | "strip"> {
  const patterns = [...list(spec.contains).map(escapeRegex), ...list(spec.regex)].map(
    (item) => new RegExp(item, "g"),
  );
  const finders: Rule["find"][] = [];
  if (spec.run) finders.push(matchRun(list(spec.run)));
  for (const { op, zone, path, except } of list(spec.file)) {
    const match: FileMatch = {
      operations: list(op),
      zones: list(zone),
      paths: list(path),
      except: list(except),
    };
    finders.push(matchFile(match));
  }
  for (const trait of list(spec.trait))
    finders.push(({ traits }) => (traits.has(trait) ? "" : undefined));
  for (const [key, sources] of [
    ["queries", list(spec.query)],
    ["requests", list(spec.request)],
    ["assignments", list(spec.env)],
    ["mcp", list(spec.mcp).map(wildcard)],
  ] as const) {
    const expressions = sources.map((source) => new RegExp(source, "i"));
    if (sources.length > 0)
      finders.push((facts) => facts[key].find((item) => expressions.some((e) => e.test(item))));
  }
  for (const pattern of patterns) {
    finders.push((_, texts) => (texts.some((text) => text.search(pattern) >= 0) ? "" : undefined));
  }
  return {
    find(facts, texts) {
      for (const finder of finders) {
        const found = finder(facts, texts);
        if (found !== undefined) return found;
      }
      return undefined;
    },
    strip: (text) => patterns.reduce((rest, pattern) => rest.replace(pattern, REDACTED), text),
  };
}

function list<Item>(value: Some<Item> | undefined): readonly Item[] {
  return value === undefined ? [] : Array.isArray(value) ? value : [value as Item];
}
