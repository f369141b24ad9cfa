import type { StateFolder } from "../../common/state-folder.ts";
import { withControl } from "../../sandbox/control/client.ts";
import { type ControlRequest, LEFT } from "../../sandbox/control/protocol.ts";
import type { SandboxRecord } from "../../sandbox/state/record.ts";
import { waitWhile } from "../../sandbox/state/select.ts";
import { notify } from "../output.ts";
import { attachPipes, attachTerminal, terminalSize } from "../run/terminal.ts";

/** Gives our stdio to a process in a sandbox that another process hosts, and returns its status. */
export function joinProcess(
  state: StateFolder,
  record: SandboxRecord,
  request: ControlRequest,
  hasPrompt = false,
): Promise<number> {
  const isOwnAgent = request.kind === "attach" || request.kind === "restart";
  return withControl(state, record, async (control) => {
    const child = await control.open(request);
    let status: number;
    if (request.terminal) {
      if (isOwnAgent) notify(`sandbox ${record.name}: press Ctrl-\\ to leave it running.`);
      status = await attachTerminal(child, isOwnAgent);
    } else {
      status = await attachPipes(child, hasPrompt);
    }
    return isOwnAgent ? reportEnd(state, record, status) : status;
  });
}

/** Joins a sandbox's agent, or opens a shell where that has ended. */
export function connectToAgent(state: StateFolder, record: SandboxRecord): Promise<number> {
  const { name } = record;
  const terminal = terminalSize();
  if (record.state === "idle") {
    notify(`sandbox: the agent of ${name} has ended, so this is a shell in its sandbox.`);
    return joinProcess(state, record, { kind: "exec", argv: ["bash"], env: {}, terminal });
  }
  if (record.terminal) return joinProcess(state, record, { kind: "attach", terminal });
  if (record.background) {
    notify(
      `sandbox: ${name} is headless. Ctrl-C leaves it running. For earlier output: sandbox logs ${name}`,
    );
  }
  return joinProcess(state, record, { kind: "attach" });
}

/** Says what became of a sandbox whose agent the user has left, or seen end. */
async function reportEnd(
  state: StateFolder,
  record: SandboxRecord,
  status: number,
): Promise<number> {
  const { name } = record;
  if (status === LEFT) {
    notify(`${name} goes on. Join it again with: sandbox connect ${name}`);
    return 0;
  }
  const after = await waitWhile(state, record, ["running", "stopping"]);
  after.notices.forEach(notify);
  if (after.state === "idle") {
    notify(`${name} is kept for exec and connect. End it with: sandbox stop ${name}`);
  }
  return after.exitCode ?? status;
}
