import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { oneLine } from "../../common/text.ts";
import type { Setup } from "../../harnesses/shared/probes.ts";
import type { Harness } from "../../harnesses/types.ts";
import type { BoxProcess } from "../../runtime/types.ts";
import type { Session } from "../../session/session.ts";
import { answerTerminalQueries, playUser } from "./terminal.ts";
import type { AgentRun } from "./types.ts";
import { AgentStuckError, type AgentWatchdog } from "./watchdog.ts";

/** What one start of the agent needs. */
export interface AgentStart {
  harness: Harness;
  session: Session;
  watchdog: AgentWatchdog;
  prompt: string;
  setup: Setup;
  /** Resolves when the agent has reported on its last call. Absent: only its exit tells. */
  finished?: Promise<void>;
  listMarks(): Promise<string>;
}

interface OutputTail {
  text(): string;
  /** Rejects when the agent has printed too much. */
  flood: Promise<never>;
}

const FLOOD_BYTES = 32 * 2 ** 20;
const TAIL_LENGTH = 16_384;

/** Starts the agent once, and waits until it has done its part, ended, hung or flooded. */
export async function runAgentOnce(start: AgentStart, run: AgentRun): Promise<void> {
  const agent = run.plan.terminal ? await startTui(start, run) : await startHeadless(start, run);
  const output = keepOutputTail(agent);
  const exited = agent.exited.then((status) => {
    run.exitStatus = status;
  });
  const endings = [exited, output.flood];

  let isWaiting = true;
  async function awaitRequiredEvents(): Promise<void> {
    if (!run.plan.thorough) return;
    const required = start.harness.hooks?.requiredEvents ?? [];
    while (isWaiting && required.some((name) => !run.events.has(name))) await sleep(10);
  }
  // Do not wait for the exit of an agent that has done its part: Codex takes seconds over it.
  if (start.finished) endings.push(start.finished.then(awaitRequiredEvents));

  try {
    await start.watchdog.watch(Promise.race(endings));
  } catch (error) {
    if (!(error instanceof AgentStuckError)) throw error;
    const last = oneLine(output.text().slice(-300), 300);
    run.problem = last ? `${error.message}; it last printed: ${last}` : error.message;
    run.stuck = true;
  } finally {
    isWaiting = false;
  }
  run.output = output.text();
}

async function startHeadless(start: AgentStart, run: AgentRun): Promise<BoxProcess> {
  const { args = [], env } = start.setup;
  const agent = await start.session.startAgent(
    { headless: true, prompt: start.prompt, safe: false, model: run.plan.model, args },
    { env: { TERM: "dumb", ...env } },
  );
  agent.stdin.end();
  return agent;
}

async function startTui(start: AgentStart, run: AgentRun): Promise<BoxProcess> {
  const { args = [], env } = start.setup;
  const tui = start.harness.probes?.tui ?? {};
  // A TUI with a `ready` pattern has its prompt typed in.
  const prompt = tui.ready ? undefined : start.prompt;
  const agent = await start.session.startAgent(
    { headless: false, prompt, safe: false, model: run.plan.model, args },
    { env: { TERM: "xterm-256color", ...env }, terminal: { columns: 160, rows: 50 } },
  );
  answerTerminalQueries(agent);
  playUser(agent, { tui, run, prompt: start.prompt, listMarks: start.listMarks });
  return agent;
}

function keepOutputTail({ stdout, stderr }: BoxProcess): OutputTail {
  let tail = "";
  let bytes = 0;
  const flood = new Promise<never>((_, reject) => {
    function keep(chunk: Buffer): void {
      bytes += chunk.length;
      tail = (tail + chunk.subarray(-TAIL_LENGTH).toString()).slice(-TAIL_LENGTH);
      if (bytes > FLOOD_BYTES) {
        reject(new AgentStuckError("the agent flooded its output with more than 32 MB"));
      }
    }
    stdout.on("data", keep);
    stderr.on("data", keep);
  });
  return { text: () => stripVTControlCharacters(tail).trimEnd(), flood };
}
