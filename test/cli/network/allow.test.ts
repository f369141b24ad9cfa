import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { StateFolder } from "../../../common/state-folder.ts";
import { grantsFileOf } from "../../../sandbox/state/record.ts";
import { sandboxAt, scratch } from "../../support/cli.ts";
import { networkWith } from "../../support/network.ts";
import { recordedRun } from "../../support/records.ts";

const dns = { "example.com": ["93.184.216.34"] };
/** The network of a run that has a record, as `allow` needs. */
async function runWith({ sandbox = "box", project = process.cwd(), config = "", ...options }) {
  const home = options.home ?? scratch({ "config.yaml": config });
  const state = new StateFolder(home);
  const run = recordedRun(state, { name: sandbox, project });
  const grantsFile = grantsFileOf(state, run.record);
  return {
    ...(await networkWith({ ...options, home, sandbox, grantsFile })),
    run,
  };
}

const statusOf = async (net) => (await net.get("http://example.com/")).status;

test("the command in a refusal works at once, in that sandbox alone, and can be taken back", async () => {
  const one = await runWith({ dns });
  const other = await runWith({ dns, home: one.home, sandbox: "other" });
  const sandbox = sandboxAt(one.home);
  expect(await statusOf(one)).toBe(403);
  const args = one.refusals[0].command.split(" ").slice(1);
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
  const first = await runWith({ dns, config: "# mine\nnetwork:\n  mode: strict\n" });
  const sandbox = sandboxAt(first.home);
  await sandbox(["allow", "example.com"]);
  first.network.close();
  first.run.close(0, { forget: false });
  const second = await runWith({ dns, home: first.home });
  expect(await statusOf(second)).toBe(403);
  await sandbox(["allow", "Example.com", "--always"]);
  expect(await statusOf(second)).toBe(200);
  expect(await statusOf(await runWith({ dns, home: first.home, sandbox: "third" }))).toBe(200);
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

test("with no name it means this folder's sandboxes, and --all means the others too", async () => {
  const [here, elsewhere] = [scratch({ "sub/file": "" }), scratch()];
  const own = await runWith({ dns, project: here });
  const other = await runWith({ dns, home: own.home, sandbox: "other", project: elsewhere });
  const sandbox = sandboxAt(own.home, { cwd: join(here, "sub") });
  expect((await sandbox(["allow", "example.com"])).stdout).toBe("Allowed example.com for box.");
  await sandbox(["allow", "example.com", "--always"]);
  expect(await statusOf(own)).toBe(200);
  expect(await statusOf(other)).toBe(403);
  expect(await sandbox(["allow", "example.com"], { cwd: scratch() })).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("--sandbox with one of: box, other"),
  });
  await sandbox(["allow", "example.com", "--all"]);
  expect(await statusOf(other)).toBe(200);
  await sandbox(["allow", "example.com", "--always", "--remove"]);
  expect(await statusOf(other)).toBe(403);
});

test("a killed run does not count as running", async () => {
  const { home, run } = await runWith({ dns });
  run.update({ since: "earlier" });
  const { stderr } = await sandboxAt(home)(["allow", "example.com"]);
  expect(stderr).toContain("No sandbox is running");
});
