import { onTestFinished } from "vitest";
import { newRunId } from "../../common/state-folder.ts";
import { RecordWriter } from "../../sandbox/state/record-writer.ts";

/** For this runtime, cleaning up asks no engine. */
const FACTS = {
  name: "box",
  harness: "shell",
  harnessVersion: "1",
  runtime: "openshell",
  tier: null,
  project: "/p",
  network: "strict",
  background: false,
  keep: false,
  terminal: false,
  flags: {},
  limits: { memoryBytes: 1, pids: 1 },
} as const;

/** The record of a run that this process hosts, with no sandbox behind it. */
export function recordedRun(state, facts = {}) {
  const events = [];
  const all = { ...FACTS, id: newRunId(), ...facts };
  const writer = new RecordWriter(state, all, (event) => events.push(event));
  onTestFinished(() => writer.close(0, { forget: true }));
  return Object.assign(writer, { events });
}
