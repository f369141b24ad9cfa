import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { oneLine } from "../../common/text.ts";
import type { Setup, Tui } from "../../harnesses/shared/probes.ts";
import type { BoxProcess } from "../../runtime/types.ts";
import type { Session } from "../../session/session.ts";
import type { ScriptedModel } from "./scripted-model.ts";
import { driveTerminal } from "./terminal.ts";
import type { AgentRun } from "./types.ts";
import { AgentStuckError, type Watchdog } from "./watchdog.ts";

export interface Stage {
  session: Session;
  scenario: ScriptedModel;
  watchdog: Watchdog;
  tui?: Tui;
  requiredEvents: readonly string[];
  listMarks(): Promise<string>;
}

const FLOOD_BYTES = 32 * 2 ** 20;

/** Starts the agent once, and waits until it has done its part, ended, hung or flooded its output. */
export async function runAgent(
  stage: Stage,
  run: AgentRun,
  start: { prompt: string; setup: Setup },
): Promise<void> {
  const { session, scenario, watchdog, tui = {} } = stage;
  const { model, terminal, thorough } = run.plan;
  const { args = [], env } = start.setup;
  const prompt = terminal && tui.ready ? undefined : start.prompt;
  const agent = await session.startAgent(
    { headless: !terminal, prompt, safe: false, model, args },
    {
      env: { TERM: terminal ? "xterm-256color" : "dumb", ...env },
      terminal: terminal ? { columns: 160, rows: 50 } : undefined,
    },
  );
  const output = keepOutput(agent);
  if (terminal)
    driveTerminal(agent, { tui, run, prompt: start.prompt, listMarks: stage.listMarks });
  else agent.stdin.end();
  const exited = agent.exited.then((status) => {
    run.exitStatus = status;
  });
  // Its exit is not waited for: Codex takes seconds over it.
  let waiting = true;
  const done = scenario.finished.then(async () => {
    while (waiting && thorough && !stage.requiredEvents.every((name) => run.events.has(name)))
      await sleep(10);
  });
  try {
    await watchdog.watch(Promise.race([exited, output.flood, done]));
  } catch (error) {
    if (!(error instanceof AgentStuckError)) throw error;
    const last = oneLine(output.text().trimEnd().slice(-300), 300);
    run.problem = `${error.message}${last && `; it last printed: ${last}`}`;
    run.stuck = true;
  } finally {
    waiting = false;
  }
  run.output = output.text();
}

function keepOutput({ stdout, stderr }: BoxProcess): { text(): string; flood: Promise<never> } {
  let [tail, bytes] = ["", 0];
  const flood = new Promise<never>((_, reject) => {
    for (const stream of [stdout, stderr]) {
      stream.on("data", (chunk: Buffer) => {
        bytes += chunk.length;
        tail = (tail + chunk.subarray(-16_384).toString()).slice(-16_384);
        if (bytes > FLOOD_BYTES)
          reject(new AgentStuckError("the agent flooded its output with more than 32 MB"));
      });
    }
  });
  flood.catch(() => {});
  return { text: () => stripVTControlCharacters(tail).trimEnd(), flood };
}
