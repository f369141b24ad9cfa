import { readFileSync } from "node:fs";
import { defaultPack } from "../../guard/default-pack.ts";
import { createGuard } from "../../guard/guard.ts";
import { DEFAULT_POSTURE } from "../../guard/posture.ts";
import { makeRules } from "../../guard/rules.ts";

export const PROJECT = "/work/project";
const DEFAULT_RULES = makeRules(defaultPack());

export function shellCall(command: string, cwd = PROJECT) {
  return { tool: "Bash", input: { command }, cwd, actions: [{ kind: "shell" as const, command }] };
}

/** A guard with the default pack, unless `specs` is given, and the entries that it records. */
export function testGuard({
  specs = undefined,
  posture = {},
  abilities = {},
  project = PROJECT,
} = {}) {
  const entries = [];
  const policy = {
    posture: { ...DEFAULT_POSTURE, ...posture },
    rules: specs ? makeRules(specs) : DEFAULT_RULES,
  };
  const guard = createGuard({
    policy: () => policy,
    place: { project, home: "/sandbox" },
    abilities: { ask: true, mask: true, ...abilities },
    record: (entry) => entries.push(entry),
  });
  return { guard, entries };
}

export function readCases(file: string | URL) {
  const lines = readFileSync(file, "utf8").split("\n");
  return lines
    .filter((line) => line && !line.startsWith("# "))
    .map((line) => line.replaceAll("⏎", "\n"));
}
