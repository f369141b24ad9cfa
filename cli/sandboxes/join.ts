import type { StateFolder } from "../../common/state-folder.ts";
import { withControl } from "../../sandbox/control/client.ts";
import { LEFT, type Order } from "../../sandbox/control/protocol.ts";
import type { SandboxRecord } from "../../sandbox/state/record.ts";
import { leaving } from "../../sandbox/state/select.ts";
import { notify } from "../output.ts";
import { attachPipes, attachTerminal, terminalSize } from "../run/terminal.ts";

/** Gives our stdio to a process in a sandbox that another process serves. Returns its exit status. */
export function joinProcess(
  state: StateFolder,
  record: SandboxRecord,
  order: Order,
  hasPrompt = false,
): Promise<number> {
  const { name } = record;
  const isMain = order.kind === "attach" || order.kind === "restart";
  return withControl(state, record, async (control) => {
    const child = await control.open(order);
    if (isMain && order.terminal) notify(`sandbox ${name}: press Ctrl-\\ to leave it running.`);
    const status = await (order.terminal
      ? attachTerminal(child, isMain)
      : attachPipes(child, hasPrompt));
    if (!isMain) return status;
    if (status === LEFT) {
      notify(`${name} goes on. Join it again with: sandbox connect ${name}`);
      return 0;
    }
    const after = await leaving(state, record, ["running", "stopping"]);
    after.notices.forEach(notify);
    if (after.state === "idle")
      notify(`${name} is kept for exec and connect. End it with: sandbox stop ${name}`);
    return after.exitCode ?? status;
  });
}

/** Joins a sandbox's agent, or opens a shell where that has ended. */
export function connectTo(state: StateFolder, record: SandboxRecord): Promise<number> {
  const { name, background } = record;
  if (record.state === "idle") {
    notify(`sandbox: the agent of ${name} has ended, so this is a shell in its sandbox.`);
    return joinProcess(state, record, {
      kind: "exec",
      argv: ["bash"],
      env: {},
      terminal: terminalSize(),
    });
  }
  if (background && !record.terminal)
    notify(
      `sandbox: ${name} is headless. Ctrl-C leaves it running. For earlier output: sandbox logs ${name}`,
    );
  return joinProcess(state, record, {
    kind: "attach",
    terminal: record.terminal ? terminalSize() : undefined,
  });
}
