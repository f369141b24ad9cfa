import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { packagePath } from "../../common/paths.ts";
import { parseYaml } from "../../common/yaml.ts";
import { defaultPack } from "../../guard/default-pack.ts";
import { packFiles } from "../../guard/packs.ts";
import { ruleFileSchema } from "../../guard/rule-file.ts";
import { readCases, shellCall, testGuard } from "./support.ts";

const { guard } = testGuard();
const judged = (name) =>
  readCases(packagePath("test", "guard", "cases", name)).map((command) => {
    const { verdict, findings } = guard.assess(shellCall(command));
    return { command, stopped: verdict === "block" || verdict === "ask", rule: findings[0]?.rule };
  });

test("a rule, and not a fault of the guard, stops each destructive command", () => {
  expect(
    judged("stop.txt").filter(({ stopped, rule }) => !stopped || rule.startsWith("guard.")),
  ).toEqual([]);
});

test("each everyday command runs", () => {
  expect(judged("pass.txt").filter(({ stopped }) => stopped)).toEqual([]);
});

test("the default pack is valid by the schema that users' files must meet, and its ids are unique", () => {
  for (const file of packFiles(packagePath("guard", "rules"))) {
    expect(
      parseYaml(readFileSync(file, "utf8"), ruleFileSchema(new Set()), file).rules,
    ).not.toHaveLength(0);
  }
  expect(new Set(defaultPack().map(({ id }) => id)).size).toBe(defaultPack().length);
});
