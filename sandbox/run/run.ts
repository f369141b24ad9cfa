import { statusFor, watchForEnd } from "../../cli/run/signals.ts";
import { EXIT, messageOf, SandboxError } from "../../common/errors.ts";
import { withScope } from "../../common/scope.ts";
import type { Context } from "../../config/context.ts";
import type { BoxProcess } from "../../runtime/types.ts";
import type { Order } from "../control/protocol.ts";
import type { Controls } from "../control/server.ts";
import type { Activity } from "../state/record.ts";
import { type Ledger, openLedger } from "../state/record-writer.ts";
import type { Admission } from "./prepare.ts";
import { manageProcesses, type Processes } from "./processes.ts";
import { type Assembly, assemble, type Run } from "./start.ts";

/** Where an agent's input and output go: the user's terminal, or logs and a console. */
export interface Front {
  tell(line: string): void;
  /** Runs the agent, and resolves with its exit status when the sandbox has no more to do. */
  serve(processes: Processes, run: Run, started: () => void): Promise<number>;
  /** For the orders that concern the sandbox's own agent. */
  join(
    order: Extract<Order, { kind: "attach" | "restart" }>,
    gone: Promise<void>,
  ): Promise<BoxProcess | undefined>;
}

/** Serves one sandbox from this process, keeps its record true, and returns the agent's exit status. */
export async function hostRun(
  context: Context,
  admission: Admission,
  openFront: (ledger: Ledger) => Front,
): Promise<number> {
  const ledger = openLedger(context, admission);
  const front = openFront(ledger);
  let hasStarted = false;
  const tell = (line: string): void => {
    if (hasStarted) ledger.note(line);
    front.tell(line);
  };
  let exitCode: number = EXIT.failed;
  try {
    exitCode = await withScope((defer) => {
      const ending = watchForEnd(defer);
      ending.asked.then(() => ledger.record.ended || ledger.update({ state: "stopping" }));
      return serve({ context, admission, ledger, ending, tell, defer }, front, () => {
        hasStarted = true;
        ledger.update({ state: ending.reason === undefined ? "running" : "stopping" });
      }).catch((error: unknown) => {
        // What fails once an end has been asked for, fails because of it.
        if (typeof ending.reason === "number") return ending.reason;
        throw ending.reason ?? error;
      });
    });
    return exitCode;
  } catch (error) {
    ledger.note(`sandbox: ${messageOf(error)}`);
    if (error instanceof SandboxError) exitCode = error.exitCode;
    if (error instanceof SandboxError && error.fix) ledger.note(`  ${error.fix}`);
    throw error;
  } finally {
    ledger.update({ state: "stopped", ended: new Date().toISOString(), exitCode });
    if (!hasStarted) ledger.drop();
  }
}

async function serve(run: Run, front: Front, started: () => void): Promise<number> {
  const { admission, ledger, ending, tell, defer } = run;
  let closeControls: (() => void) | undefined;
  defer(() => closeControls?.());
  const ready = assemble(run, async () => {
    const { serveControls } = await import("../control/server.ts");
    closeControls = await serveControls(ledger.folder, controls);
  }).then((assembly) => ({ assembly, processes: manageProcesses(run, assembly) }));
  const controls: Controls = {
    activity: async () => activityOf((await ready).assembly),
    stop: () => ending.ask(statusFor("SIGTERM")),
    async open(order, gone) {
      const { processes } = await ready;
      if (order.kind === "attach" || order.kind === "restart") return front.join(order, gone);
      const child = await (order.kind === "exec" ? processes.exec(order) : processes.agent(order));
      gone.then(child.hangUp);
      return child;
    },
  };

  const { assembly, processes } = await ready;
  const { target, backend, evidence } = admission;
  if (evidence) {
    const what = `${target.harness.title} ${target.version} on ${backend.name}`;
    tell(`sandbox ${ledger.record.name}: ${what}, verified, ${evidence.tier} tier`);
  }
  assembly.notices.forEach(tell);
  defer(() => ledger.update({ state: "stopping", activity: activityOf(assembly) }));
  const status = await front.serve(processes, run, started);
  if (ending.reason instanceof Error) throw ending.reason;
  // Stopping a kept sandbox does not change how its agent ended.
  return ledger.record.exitCode ?? ending.reason ?? status;
}

function activityOf({ supervision, network }: Assembly): Activity {
  const refusedHosts = network
    .refused()
    .map(({ host, port, count, command }) => ({ host, port, count, command }));
  return { ...supervision.activity(), refusedHosts };
}
