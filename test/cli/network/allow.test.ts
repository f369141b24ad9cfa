import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { sandboxAt, scratch } from "../../support/cli.ts";
import { networkWith } from "../../support/network.ts";

const dns = { "example.com": ["93.184.216.34"] };
const statusOf = async (net) => (await net.get("http://example.com/")).status;

test("the command in a refusal works at once, in that sandbox alone, and can be taken back", async () => {
  const one = await networkWith({ dns });
  const other = await networkWith({ dns, home: one.home, sandbox: "other" });
  const sandbox = sandboxAt(one.home);
  expect(await statusOf(one)).toBe(403);
  const args = one.network.refused()[0].command.split(" ").slice(1);
  expect((await sandbox(args)).stdout).toBe("Allowed example.com for box.");
  expect([await statusOf(one), await statusOf(other)]).toEqual([200, 403]);
  expect(JSON.parse((await sandbox(["allow", "--json"])).stdout)).toEqual([
    { host: "example.com", sandbox: "box" },
  ]);
  await sandbox([...args, "--remove"]);
  expect(await statusOf(one)).toBe(403);
  await sandbox(["allow", "example.com"]);
  expect([await statusOf(one), await statusOf(other)]).toEqual([200, 200]);
});

test("a grant ends with its sandbox, unless it is for always", async () => {
  const first = await networkWith({ dns, config: "# mine\nnetwork:\n  mode: strict\n" });
  const sandbox = sandboxAt(first.home);
  await sandbox(["allow", "example.com"]);
  first.network.close();
  const second = await networkWith({ dns, home: first.home });
  expect(await statusOf(second)).toBe(403);
  await sandbox(["allow", "Example.com", "--always"]);
  expect(await statusOf(second)).toBe(200);
  expect(await statusOf(await networkWith({ dns, home: first.home, sandbox: "third" }))).toBe(200);
  expect(readFileSync(join(first.home, "config.yaml"), "utf8")).toMatch(
    /^# mine\n.*- example.com\n$/s,
  );
});

test.each([
  [["example.com"], 1, "sandbox allow example.com --always"],
  [["example.com", "--sandbox", "gone"], 1, 'No sandbox named "gone"'],
  [["example.com", "--always", "--remove"], 1, "no grant for example.com"],
  [["a b", "--always"], 2, "is not a host"],
  [["--always"], 2, "Name a host"],
])("allow %j fails clearly", async (args, exitCode, message) => {
  expect(await sandboxAt()(["allow", ...args])).toMatchObject({
    exitCode,
    stderr: expect.stringContaining(message),
  });
});

test("a killed run does not count as running", async () => {
  const ended = execa("true");
  await ended;
  const home = scratch({ [`network/grants/old.${ended.pid}.jsonl`]: "" });
  expect((await sandboxAt(home)(["allow", "example.com"])).stderr).toContain(
    "No sandbox is running",
  );
  expect(readdirSync(join(home, "network/grants"))).toEqual([]);
});
