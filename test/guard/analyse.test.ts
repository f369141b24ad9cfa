import { expect, test } from "vitest";
import { analyse } from "../../guard/analyse.ts";
import { PROJECT, shellCall } from "./support.ts";

const factsOf = (command: string) =>
  analyse(shellCall(command), { project: PROJECT, home: "/sandbox" }, command.length);

test.each([
  ["", "GET"],
  ["-d a=1", "POST"],
  ["-T file -d a=1", "PUT"],
  ["-X DELETE -d a=1", "DELETE"],
  ["--request DELETE", "DELETE"],
])("curl with the options %j sends a %s", (options, method) => {
  expect(factsOf(`curl ${options} https://a.test/`).requests).toEqual([
    `${method} https://a.test/`,
  ]);
});

test.each([
  ["${x:-b}", "a/b.txt"],
  ["${y:-b}", "b"],
  ["${x:+b}", "b"],
  ["${x%/*}", "a"],
  ["${x#a/}", "b.txt"],
  ["${x%.txt}", "a/b"],
  ["${x/b/c}", "a/c.txt"],
  ["${x:2:1}", "b"],
])("%s expands to %s", (expression, value) => {
  expect(factsOf(`x=a/b.txt; tool ${expression}`).runs).toEqual([{ name: "tool", args: [value] }]);
});
