import { spawnSync } from "node:child_process";
import { appendFileSync, existsSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { StateFolder } from "../../common/state-folder.ts";
import { defaultContext } from "../../config/context.ts";
import { withControl } from "../../sandbox/control/client.ts";
import { serveControls } from "../../sandbox/control/server.ts";
import { stopSandbox } from "../../sandbox/control/stop.ts";
import { cleanUpDeadRuns } from "../../sandbox/state/clean-up.ts";
import { readEvents } from "../../sandbox/state/events.ts";
import { listRecords, saveSandboxRecord } from "../../sandbox/state/record.ts";
import { selectSandbox } from "../../sandbox/state/select.ts";
import { readStatus } from "../../sandbox/state/status.ts";
import { scratch, scratchState } from "../support/cli.ts";
import { recordedRun } from "../support/records.ts";

const claim = (state, name, changes = {}) => {
  const run = recordedRun(state, { name });
  run.update(changes);
  return run.record;
};
const cleanUp = (state) => cleanUpDeadRuns(defaultContext({ SANDBOX_HOME: state.root }));

test("a name is taken while its host process lives, and a reused pid is not that process", () => {
  const state = scratchState();
  const first = claim(state, "one");
  expect(() => claim(state, "one")).toThrow("A sandbox named one is running.");
  saveSandboxRecord(state, { ...first, since: "earlier" });
  expect(listRecords(state).map((record) => record.state)).toEqual(["died"]);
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

test("cleaning up removes a dead host's socket, damaged records and old foreground runs, and keeps logs", async () => {
  const state = scratchState();
  const ended = { state: "stopped", ended: "2027-01-01T00:00:00Z" };
  claim(state, "detached", { ...ended, background: true });
  for (let count = 0; count < 25; count++) claim(state, `old-${count}`, ended);
  const dead = claim(state, "dead", { pid: spawnSync("true").pid, background: true });
  writeFileSync(join(state.run(dead), "control.sock"), "");
  const damaged = state.run(claim(state, "damaged"));
  writeFileSync(join(damaged, "record.json"), '{"version":');
  utimesSync(damaged, 0, 0);

  await cleanUp(state);
  expect([existsSync(damaged), existsSync(join(state.run(dead), "control.sock"))]).toEqual([
    false,
    false,
  ]);
  expect(listRecords(state)).toHaveLength(22);
  expect(selectSandbox(state, "dead")).toMatchObject({ state: "died", ended: expect.any(String) });
  expect(selectSandbox(state, "detached").state).toBe("stopped");
});

test("the control socket is private, and works under a path far past the system's limit", async () => {
  const state = new StateFolder(join(scratch(), "é ,:".repeat(30), "x".repeat(200)));
  const record = claim(state, "deep");
  const folder = state.run(record);
  const stop = vi.fn();
  const close = await serveControls(folder, { stop });
  onTestFinished(close);
  expect([folder, join(folder, "control.sock")].map((path) => statSync(path).mode & 0o777)).toEqual(
    [0o700, 0o600],
  );
  await withControl(state, record, async ({ call }) => {
    await expect(call("/open", { kind: "nonsense" })).rejects.toThrow();
    await call("/stop");
    expect(stop).toHaveBeenCalledOnce();
  });
  close();
  await expect(withControl(state, record, ({ call }) => call("/stop"))).rejects.toThrow(
    "does not answer",
  );
});

test("a name that another project uses later costs the first project nothing", async () => {
  const state = scratchState();
  const ended = { state: "stopped", ended: "2027-01-01T00:00:00Z", background: true };
  const first = claim(state, "api", ended);
  claim(state, "api", { ...ended, project: "/p2" });
  await cleanUp(state);
  expect(listRecords(state)).toHaveLength(2);
  expect(selectSandbox(state, "api", "/p/sub").id).toBe(first.id);
});

const call = (verdict) => ({ type: "call", tool: "Bash", verdict, raw: verdict, call: "ls" });
const anyEvent = fc.constantFrom(
  ...["allow", "alert", "ask", "block"].map(call),
  { type: "hook", name: "PreToolUse" },
  { type: "hook", name: "constructor" },
  { type: "refused", host: "a.example", port: 443, reason: "no" },
  { type: "notice", message: "Hello" },
  { type: "start" },
);

test("status counts each event once, whenever the record was last saved", () => {
  const steps = fc.array(fc.option(anyEvent, { nil: "save" }), { maxLength: 40 });
  const property = fc.property(steps, (all) => {
    const state = scratchState();
    const run = recordedRun(state);
    for (const step of all) {
      if (step === "save") run.update({});
      else run.emit(step);
    }
    const { activity, notices } = readStatus(state, selectSandbox(state, "box"));
    expect(activity).toEqual(run.record.activity);
    expect(activity.calls).toBe(all.filter(({ type }) => type === "call").length);
    expect(notices).toEqual(run.record.notices);
    expect([...readEvents(run.folder)]).toEqual(run.events);
  });
  fc.assert(property, { seed: 3, numRuns: 30 });
});

test("made-up hosts and hook names do not grow the record without end", () => {
  const run = recordedRun(scratchState());
  for (let count = 0; count < 300; count++) {
    run.emit({ type: "refused", host: `h${count}.example`, port: 443, reason: "no" });
    run.emit({ type: "hook", name: `Hook${count}` });
  }
  expect(run.record.activity.refusedHosts).toHaveLength(200);
  expect(Object.keys(run.record.activity.hookEvents)).toHaveLength(32);
});

test("a line cut off by a kill, or an event of a later release, costs only itself", () => {
  const run = recordedRun(scratchState());
  run.emit(call("block"));
  const odd = '{"version":1,"type":"novel","time":"now"}\n{"version":1,"type":"ca';
  appendFileSync(join(run.folder, "events.0.jsonl"), odd);
  run.emit(call("allow"));
  expect([...readEvents(run.folder)]).toEqual(run.events);
});

test("stop --force spares a process that it cannot tell from a later one with the pid", async () => {
  const bystander = execa("sleep", ["60"], { reject: false });
  onTestFinished(() => bystander.kill());
  const state = scratchState();
  const record = claim(state, "old", { state: "running", pid: bystander.pid, since: "" });
  await expect(stopSandbox(state, record, true)).rejects.toThrow("does not answer");
  expect(bystander.signalCode).toBeNull();
});
