import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { statusFor } from "../../cli/run/signals.ts";
import { SandboxError } from "../../common/errors.ts";
import { INSIDE } from "../../common/inside.ts";
import { formatSize } from "../../common/size.ts";
import type { BoxProcess, TerminalSize } from "../../runtime/types.ts";
import type { Session } from "../../session/session.ts";
import type { Job, Order } from "../control/protocol.ts";
import { terminalEnv } from "../personal/user-env.ts";
import type { Assembly, Run } from "./start.ts";

/** A process inside, which can be ended together with all that it started. */
export interface Started extends BoxProcess {
  hangUp(): void;
}

/** Starts and ends the processes of one sandbox. */
export interface Processes {
  agent(job: Job): Promise<Started>;
  exec(order: Extract<Order, { kind: "exec" }>): Promise<Started>;
  /** Resolves once an early end has been carried out. */
  ended: Promise<void>;
}

const KILLED = statusFor("SIGKILL");
/** For an agent to save its history, and git to drop its locks. */
const GRACE_MS = 3000;
/** A shell at its prompt ignores SIGTERM. SIGHUP goes to those alone: it would cut short the others' clean-up. */
const INTERRUPT = "kill -TERM -1; pkill -HUP -xf '(/bin/)?bash( -[il]+)?'";

export function manageProcesses(
  { context, admission, ledger, ending, tell }: Run,
  { session, supervision }: Assembly,
): Processes {
  const running = new Set<Promise<number>>();
  const host = admission.backend.noun;
  const lost = new SandboxError(
    `The sandbox ended under its agent: the ${host} stopped, or the relay was killed.`,
    {
      fix: `What the agent had written is kept. Check the ${host} with \`sandbox doctor\`, and run again.`,
      code: "SANDBOX_LOST",
    },
  );
  session.channel.closed.then(() => ending.ask(lost));

  const ended = ending.asked.then(async (reason) => {
    // After a fault nothing may run on, even for a moment.
    if (typeof reason === "number" && running.size > 0) {
      (session.box.interrupt?.() ?? runQuietly(session, ["/bin/sh", "-c", INTERRUPT])).catch(
        () => {},
      );
      await Promise.race([Promise.allSettled(running), sleep(GRACE_MS, undefined, { ref: false })]);
    }
    await session.close().catch(() => {});
  });

  async function start(
    terminal: TerminalSize | undefined,
    launch: (env: Record<string, string>) => Promise<BoxProcess>,
  ): Promise<Started> {
    if (ending.reason !== undefined) throw new SandboxError(`${ledger.record.name} is stopping.`);
    const mark = randomUUID();
    const ofTerminal = terminal && {
      ...terminalEnv(context.env),
      ...(admission.variables.TERM && { TERM: admission.variables.TERM }),
    };
    const child = await launch({ ...ofTerminal, SANDBOX_EXEC: mark });
    running.add(child.exited);
    // Output that nobody reads must not keep a stopped sandbox's host process waiting.
    const abandoned = ended.then(() => sleep(1000, KILLED, { ref: false }));
    const exited = Promise.race([child.exited, abandoned]).finally(() =>
      running.delete(child.exited),
    );
    const hangUp = (): void =>
      void (
        running.has(child.exited) &&
        (child.hangUp ? child.hangUp() : runQuietly(session, [`${INSIDE.tools}/hang-up`, mark]))
      );
    return { ...child, exited, hangUp };
  }

  /** A process gets this status both when it is killed and when its sandbox goes. */
  async function explain(status: number): Promise<number> {
    if (status !== KILLED || ending.reason !== undefined) return status;
    if ((await runQuietly(session, ["/bin/true"])) !== 0)
      await Promise.race([ending.asked, sleep(1000)]);
    const limit = formatSize(ledger.limits.memoryBytes);
    if (ending.reason === undefined)
      tell(
        `sandbox: the agent was killed. If that was for memory, raise the limit of ${limit} with --memory.`,
      );
    return status;
  }

  return {
    async agent({ terminal, ...job }) {
      if (!terminal) supervision.stopAsking();
      const agent = { ...job, headless: !terminal };
      const child = await start(terminal, (env) =>
        session.startAgent(agent, { terminal, env: { ...env, ...admission.account.env } }),
      );
      return { ...child, exited: child.exited.then(explain) };
    },
    exec: ({ argv, env: own, cwd, terminal }) =>
      // The shell gives a missing program the usual message and status.
      start(terminal, (env) =>
        session.exec(
          ["/bin/sh", "-c", 'cd -- "$1" && shift && exec "$@"', "sandbox", cwd ?? ".", ...argv],
          {
            terminal,
            env: { ...env, ...own },
          },
        ),
      ),
    ended,
  };
}

/** Its exit status, or `undefined` if it could not start. */
async function runQuietly(session: Session, argv: string[]): Promise<number | undefined> {
  const child = await session.exec(argv, { cwd: "/" }).catch(() => undefined);
  child?.stdin.end();
  child?.stdout.resume();
  child?.stderr.resume();
  return child?.exited;
}
