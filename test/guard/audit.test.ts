import { appendFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { LogWriter } from "../../common/segmented-log.ts";
import { AuditReader, auditLogLayout } from "../../guard/audit/log.ts";
import { scratch } from "../support/cli.ts";

const line = (call, verdict = "block") =>
  `${JSON.stringify({ version: 1, time: "2027-01-01T00:00:00.000Z", verdict, call })}\n`;
const auditLog = (folder, limits = {}) => new LogWriter({ ...auditLogLayout(folder), ...limits });
const calls = (reader, allowed = true) =>
  [...reader.batches(allowed)].flat().map(({ call }) => call);

test("two writers keep the log bounded, in order, and lose no recent line", () => {
  const folder = scratch();
  const logs = [0, 1].map(() => auditLog(folder, { segmentBytes: 1000, segments: 3 }));
  for (let index = 0; index < 200; index++) logs[index % 2].append(line(index));
  for (const log of logs) log.close();
  const kept = calls(new AuditReader(folder));
  expect(readdirSync(folder)).toHaveLength(3);
  expect(kept.length).toBeGreaterThan(20);
  expect(kept).toEqual(kept.map((_, index) => 200 - kept.length + index));
});

test("a line cut off by a crash costs only that line", () => {
  const folder = scratch();
  const log = auditLog(folder);
  log.append(line("béfore"));
  appendFileSync(join(folder, "000001.jsonl"), '{"version":1,"verdict":"block","ca');
  expect(calls(new AuditReader(folder))).toEqual(["béfore"]);
  log.append(line("allowed", "allow"));
  log.append(line("after"));
  log.close();
  expect(calls(new AuditReader(folder))).toEqual(["béfore", "allowed", "after"]);
  expect(calls(new AuditReader(folder), false)).toEqual(["béfore", "after"]);
});

test("a reader goes on where it stopped, across files", () => {
  const folder = scratch();
  const [log, reader] = [
    auditLog(folder, { segmentBytes: 100, segments: 8 }),
    new AuditReader(folder),
  ];
  log.append(line("a"));
  expect(calls(reader)).toEqual(["a"]);
  for (const call of "bcd") log.append(line(call));
  log.close();
  expect(calls(reader)).toEqual(["b", "c", "d"]);
});
