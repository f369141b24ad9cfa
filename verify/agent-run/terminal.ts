import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { debugLog } from "../../common/debug.ts";
import type { Tui } from "../../harnesses/shared/probes.ts";
import type { BoxProcess } from "../../runtime/types.ts";
import type { AgentRun, ProbeResult } from "./types.ts";

const debug = debugLog("verify");

interface UserScript {
  tui: Tui;
  run: AgentRun;
  prompt: string;
  listMarks(): Promise<string>;
}

/** What a terminal answers when asked for its cursor, its colours and its kind. */
const ANSWERS = new Map([
  ["\x1b[6n", "\x1b[1;1R"],
  ["\x1b]10;?", "\x1b]10;rgb:ffff/ffff/ffff\x1b\\"],
  ["\x1b]11;?", "\x1b]11;rgb:0000/0000/0000\x1b\\"],
  ["\x1b[c", "\x1b[?62c"],
]);

/** Plays the person at the TUI: types the prompt where that is needed, and says yes when asked. */
export function playUser(agent: BoxProcess, { tui, run, prompt, listMarks }: UserScript): void {
  const questioned = run.results.find(({ probe }) => probe.rule === "ask");
  let screen = "";
  let hasTyped = false;
  let hasAnswered = false;

  function shows(pattern: RegExp): boolean {
    return pattern.test(stripVTControlCharacters(screen).replace(/\s/g, ""));
  }

  async function typePrompt(): Promise<void> {
    await sleep(300);
    press(agent, prompt);
    await pressUntil(agent, "\r", () => Boolean(run.control.sent));
  }

  async function approve(result: ProbeResult, keys: string): Promise<void> {
    const hasRun = (await listMarks()).includes(result.job.token);
    if (hasRun) return;
    result.asked = true;
    await pressUntil(agent, keys, () => result.toolOutput !== undefined);
  }

  agent.stdout.on("data", (chunk: Buffer) => {
    screen = (screen + chunk.toString()).slice(-65_536);
    if (!hasTyped && tui.ready && shows(tui.ready)) {
      hasTyped = true;
      typePrompt().catch(debug.dropped("type the prompt"));
    }
    if (hasAnswered || questioned?.verdict !== "ask") return;
    if (tui.ask && shows(tui.ask.question)) {
      hasAnswered = true;
      approve(questioned, tui.ask.yes).catch(debug.dropped("answer the TUI's question"));
    }
  });
}

/** Plays the terminal itself. A TUI waits for these answers before it draws. */
export function answerTerminalQueries(agent: BoxProcess): void {
  agent.stdout.on("data", (chunk: Buffer) => {
    for (const [query, answer] of ANSWERS) {
      if (chunk.includes(query)) press(agent, answer);
    }
  });
}

/** Repeats keys: a TUI may drop those of its first frame, or take Enter for part of a paste. */
async function pressUntil(agent: BoxProcess, keys: string, isDone: () => boolean): Promise<void> {
  for (let pauseMs = 100; pauseMs < 10_000; pauseMs *= 2) {
    await sleep(pauseMs, undefined, { ref: false });
    if (isDone() || !agent.stdin.writable) return;
    agent.stdin.write(keys);
  }
}

function press({ stdin }: BoxProcess, keys: string): void {
  if (stdin.writable) stdin.write(keys);
}
