// How an agent's in-process plugin asks the guard. The host's side is harnesses/shared/plugin-dialect.ts.
import { execFile } from "node:child_process";

const SILENT = {
  verdict: "block",
  reason: "Blocked: the sandbox's guard did not answer, so this call was not run.",
};
const VERDICTS = ["allow", "block", "ask", "mask"];

/** The guard's decision on `{id, tool, input, cwd}`. Anything but a clear answer is a block. */
export async function judge(call) {
  try {
    const decision = JSON.parse(await send("before", call));
    return VERDICTS.includes(decision.verdict) ? decision : SILENT;
  } catch {
    return SILENT;
  }
}

/** Reports an event that gates nothing. */
export async function notify(event, payload = {}) {
  await send(event, payload).catch(() => {});
}

function send(event, payload) {
  return new Promise((resolve, reject) => {
    const text = JSON.stringify(payload);
    const options = { cwd: "/", env: {}, timeout: 60_000, maxBuffer: 2 ** 25 };
    const done = (error, stdout) => (error ? reject(error) : resolve(stdout));
    execFile("/opt/sandbox/hook", [event], options, done).stdin.on("error", reject).end(text);
  });
}
