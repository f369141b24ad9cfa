import { once } from "node:events";
import { notify } from "../output.ts";
import { SandboxError } from "../../common/errors.ts";
import { printable } from "../../common/text.ts";
import { loadContext } from "../../config/context.ts";
import type { Job } from "../../sandbox/control/protocol.ts";
import { LogWriter } from "../../sandbox/state/output-log.ts";
import type { Ledger } from "../../sandbox/state/record-writer.ts";
import { type Console, openConsole } from "../../sandbox/run/console.ts";
import { admit } from "../../sandbox/run/prepare.ts";
import type { Processes } from "../../sandbox/run/processes.ts";
import type { RunRequest } from "../../sandbox/run/request.ts";
import { type Front, hostRun } from "../../sandbox/run/run.ts";

/** The other end of `startInBackground`. Until the agent has started, its stderr and exit code are its parent's. */
export async function serveInBackground(): Promise<number> {
  const giveUp = (): void => void process.kill(process.pid, "SIGTERM");
  const parentGone = once(process.once("disconnect", giveUp), "disconnect");
  process.stderr.on("error", () => {});
  const [request] = (await once(process, "message")) as [RunRequest];
  process.channel?.unref();
  const context = loadContext();
  const report = ({ record }: Ledger): void => {
    process.off("disconnect", giveUp).send?.(record, undefined, undefined, () => {});
  };
  const awaited = request.options.detach ? undefined : parentGone;
  return hostRun(context, await admit(context, request), (ledger) =>
    background(ledger, () => report(ledger), awaited),
  );
}

function background(ledger: Ledger, report: () => void, awaited?: Promise<unknown>): Front {
  const { record, folder } = ledger;
  const logs = { stdout: new LogWriter(folder, "stdout"), stderr: new LogWriter(folder, "stderr") };
  let current: Promise<Console> | undefined;
  let restart: ((job: Job, viewer?: Promise<unknown>) => void) | undefined;

  async function start(
    processes: Processes,
    job: Job,
    viewer?: Promise<unknown>,
  ): Promise<Console> {
    const agent = await processes.agent(job);
    // What was piped to `run --detach` is the first agent's input. There is none left for a later one.
    if (!job.terminal && !viewer)
      process.stdin.readableEnded ? agent.stdin.end() : process.stdin.pipe(agent.stdin);
    return openConsole(agent, {
      logs,
      terminal: job.terminal,
      awaited: viewer,
      onAbandoned: agent.hangUp,
    });
  }

  return {
    tell: (line) =>
      current ? logs.stderr.write(Buffer.from(`${printable(line)}\n`)) : notify(line),

    async serve(processes, { admission, ending, defer }, started) {
      defer(() => process.stdin.destroy());
      const first = await start(processes, admission.job, awaited);
      current = Promise.resolve(first);
      started();
      report();
      for (;;) {
        const exitCode = await current.then(({ exited }) => exited);
        if (!record.keep || ending.reason !== undefined) return exitCode;
        ledger.update({ state: "idle", exitCode });
        const restarted = new Promise<void>((resolve) => {
          restart = (job, viewer) => {
            restart = undefined;
            current = start(processes, job, viewer);
            ledger.update({
              state: "running",
              exitCode: undefined,
              notices: [],
              terminal: job.terminal !== undefined,
            });
            resolve();
          };
        });
        await Promise.race([restarted, processes.ended]);
        if (ending.reason !== undefined) return exitCode;
      }
    },

    async join(order, gone) {
      if (order.kind === "attach") return (await current)?.view(order.terminal, gone);
      if (!restart) throw new SandboxError(`The agent of ${record.name} is running.`);
      restart(order, order.attach ? gone : undefined);
      const console = await current;
      return order.attach ? console?.view(order.terminal, gone) : undefined;
    },
  };
}
