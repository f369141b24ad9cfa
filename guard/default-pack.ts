import { readdirSync, readFileSync } from "node:fs";
import { parse } from "yaml";
import { packagePath } from "../common/paths.ts";
import type { RuleSpec } from "./rules.ts";

/**
 * The rules in `guard/rules/`. The build replaces this module with its result, so that a run parses
 * no YAML for them.
 */
export function defaultPack(): RuleSpec[] {
  return readdirSync(packagePath("guard", "rules"))
    .filter((name) => name.endsWith(".yaml"))
    .sort()
    .flatMap((name) => parse(readFileSync(packagePath("guard", "rules", name), "utf8")).rules);
}
