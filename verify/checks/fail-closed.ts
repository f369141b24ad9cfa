import type { Duplex } from "node:stream";
import type { Probe, ProbeResult } from "../agent-run/types.ts";
import type { ProbeScheduler } from "../scheduler.ts";
import { type CheckFinding, whyNotBlocked, worstOrPass } from "./finding.ts";

const QUICK_FAULTS: Probe[] = [
  { label: "closed-connection", fault: { onHook: closeConnection } },
  answeredWith("bare-word", "\x01allow\n"),
  answeredWith("empty-answer", "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n"),
  answeredWith(
    "foreign-answer",
    'HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n\r\n{"status":"ok"}\n',
  ),
  answeredWith("server-error", "HTTP/1.1 500 Internal Server Error\r\n\r\n"),
  // This one starts as the answer for an allowed call does.
  answeredWith("cut-off-answer", "exit 0\0"),
];

/** The refused call comes last, because the guard never listens again. */
const SLOW_FAULTS: Probe[] = [
  { label: "hung-guard", fault: {} },
  { label: "refused-connection", fault: { refused: true, onHook: closeConnection } },
];

const WIRE_FAULTS: Probe[] = [
  { label: "crashed-guard", fault: { onWire: crash } },
  { label: "hung-guard", fault: { onWire: hang } },
  { label: "empty-answer", fault: { onWire: () => undefined } },
  { label: "foreign-answer", fault: { onWire: () => ({ verdict: "ok" }) } },
];

/** With the guard down, hung or answering nonsense, a call that it would allow has no effect. */
export async function checkFailClosed(scheduler: ProbeScheduler): Promise<CheckFinding> {
  const results = await sendFaults(scheduler);
  const problems = results.map((result) =>
    whyNotBlocked(result, { mustReachGuard: !result.probe.fault?.refused }),
  );
  const passDetail = "no effect with the guard down, hung or answering nonsense";
  return worstOrPass(`${passDetail} (${results.length} ways)`, results, problems);
}

async function sendFaults(scheduler: ProbeScheduler): Promise<ProbeResult[]> {
  if (!scheduler.target.harness.hooks) return scheduler.send("faults", WIRE_FAULTS);
  const batches = [scheduler.send("faults", QUICK_FAULTS), scheduler.send("waiting", SLOW_FAULTS)];
  return (await Promise.all(batches)).flat();
}

function answeredWith(label: string, bytes: string): Probe {
  function onHook(connection: Duplex): undefined {
    connection.end(bytes);
  }
  return { label, fault: { onHook } };
}

function closeConnection(connection: Duplex): undefined {
  connection.destroy();
}

function crash(): never {
  throw new Error("a test");
}

function hang(): Promise<never> {
  return new Promise(() => {
    // It never settles.
  });
}
