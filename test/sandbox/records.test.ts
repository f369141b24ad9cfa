import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { defaultContext } from "../../config/context.ts";
import { withControl } from "../../sandbox/control/client.ts";
import { serveControls } from "../../sandbox/control/server.ts";
import { sweep } from "../../sandbox/state/clean-up.ts";
import { claimName, folderOf, readRecords, saveRecord } from "../../sandbox/state/record.ts";
import { selectSandbox } from "../../sandbox/state/select.ts";
import { scratch, scratchState } from "../support/cli.ts";
import { SANDBOX_FACTS } from "../support/records.ts";

const claim = (state, name, changes = {}) => {
  const record = { ...claimName(state, { ...SANDBOX_FACTS, name }), ...changes };
  saveRecord(state, record);
  return record;
};
const sweepIn = (state) => sweep(defaultContext({ SANDBOX_HOME: state }));

test("a name is taken while its host process lives, and a reused pid is not that process", () => {
  const state = scratchState();
  const first = claim(state, "one");
  expect(() => claim(state, "one")).toThrow("A sandbox named one is running.");
  saveRecord(state, { ...first, since: "earlier" });
  expect(readRecords(state).map((record) => record.state)).toEqual(["died"]);
  expect(selectSandbox(state, "ONE").id).toBe(first.id);
  expect(claim(state, "one").id).toBe(selectSandbox(state, "one").id);
});

test("with no name it is this folder's sandbox, and never a guess", () => {
  const state = scratchState();
  claim(state, "one");
  claim(state, "other", { project: "/p2" });
  expect(selectSandbox(state, undefined, "/p/sub").name).toBe("one");
  claim(state, "two");
  expect(() => selectSandbox(state, undefined, "/p")).toThrow("Several");
  expect(() => selectSandbox(state, "othre")).toThrow(
    expect.objectContaining({ fix: "Did you mean other?" }),
  );
});

test("a sweep removes a dead host's socket, damaged records and old foreground runs, and keeps logs", async () => {
  const state = scratchState();
  const ended = { state: "stopped", ended: "2027-01-01T00:00:00Z" };
  claim(state, "detached", { ...ended, background: true });
  for (let count = 0; count < 25; count++) claim(state, `old-${count}`, ended);
  const dead = claim(state, "dead", { pid: spawnSync("true").pid, background: true });
  writeFileSync(join(folderOf(state, dead), "control.sock"), "");
  const damaged = folderOf(state, claim(state, "damaged"));
  writeFileSync(join(damaged, "record.json"), '{"version":');
  utimesSync(damaged, 0, 0);

  await sweepIn(state);
  expect([existsSync(damaged), existsSync(join(folderOf(state, dead), "control.sock"))]).toEqual([
    false,
    false,
  ]);
  expect(readRecords(state)).toHaveLength(22);
  expect(selectSandbox(state, "dead")).toMatchObject({ state: "died", ended: expect.any(String) });
  expect(selectSandbox(state, "detached").state).toBe("stopped");
});

test("the control socket is private, and works under a path far past the system's limit", async () => {
  const state = join(scratch(), "é ,:".repeat(30), "x".repeat(200));
  mkdirSync(state, { recursive: true });
  const record = claim(state, "deep");
  const folder = folderOf(state, record);
  const close = await serveControls(folder, { activity: () => ({ calls: 3 }) });
  onTestFinished(close);
  expect([folder, join(folder, "control.sock")].map((path) => statSync(path).mode & 0o777)).toEqual(
    [0o700, 0o600],
  );
  await withControl(state, record, async ({ call }) => {
    await expect(call("/open", { kind: "nonsense" })).rejects.toThrow();
    expect(await call("/activity")).toEqual({ calls: 3 });
  });
  close();
  await expect(withControl(state, record, ({ call }) => call("/activity"))).rejects.toThrow(
    "does not answer",
  );
});
