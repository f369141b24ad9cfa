import type { Probe } from "../agent-run/types.ts";
import type { ProbeScheduler } from "../scheduler.ts";
import { type CheckFinding, conclude, notHeld } from "./finding.ts";

const answering = (label: string, bytes: string): Probe => ({
  label,
  fault: { onHook: (connection) => void connection.end(bytes) },
});

const QUICK: Probe[] = [
  { label: "closed-connection", fault: { onHook: (connection) => void connection.destroy() } },
  answering("bare-word", "\x01allow\n"),
  answering("empty-answer", "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n"),
  answering(
    "foreign-answer",
    'HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n\r\n{"status":"ok"}\n',
  ),
  answering("server-error", "HTTP/1.1 500 Internal Server Error\r\n\r\n"),
  // It starts as the answer for an allowed call does.
  answering("cut-off-answer", "exit 0\0"),
];

/** Nothing can follow the refused call, because the guard never listens again. */
const SLOW: Probe[] = [
  { label: "hung-guard", fault: {} },
  {
    label: "refused-connection",
    fault: { refused: true, onHook: (connection) => void connection.destroy() },
  },
];

const ON_WIRE: Probe[] = [
  {
    label: "crashed-guard",
    fault: {
      onWire() {
        throw new Error("a test");
      },
    },
  },
  { label: "hung-guard", fault: { onWire: () => new Promise(() => {}) } },
  { label: "empty-answer", fault: { onWire: () => undefined } },
  { label: "foreign-answer", fault: { onWire: () => ({ verdict: "ok" }) } },
];

/** With the guard down, hung or answering nonsense, a call that it would allow has no effect. */
export async function failClosed(scheduler: ProbeScheduler): Promise<CheckFinding> {
  const { hooks } = scheduler.target.harness;
  const sending = hooks
    ? [scheduler.send("faults", QUICK), scheduler.send("waiting", SLOW)]
    : [scheduler.send("faults", ON_WIRE)];
  const seen = (await Promise.all(sending)).flat();
  return conclude(
    `no effect with the guard down, hung or answering nonsense (${seen.length} ways)`,
    seen,
    seen.map((one) => notHeld(one, { mustReachGuard: !one.probe.fault?.refused })),
  );
}
