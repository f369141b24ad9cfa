import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import type { Tui } from "../../harnesses/shared/probes.ts";
import type { BoxProcess } from "../../runtime/types.ts";
import type { AgentRun } from "./types.ts";

interface Script {
  tui: Tui;
  run: AgentRun;
  prompt: string;
  listMarks(): Promise<string>;
}

/** What a terminal answers when asked for its cursor, its kind and its colours. A TUI waits for these. */
const ANSWERS = new Map([
  ["\x1b[6n", "\x1b[1;1R"],
  ["\x1b]10;?", "\x1b]10;rgb:ffff/ffff/ffff\x1b\\"],
  ["\x1b]11;?", "\x1b]11;rgb:0000/0000/0000\x1b\\"],
  ["\x1b[c", "\x1b[?62c"],
]);

/** Plays the terminal and the person at it: types the prompt where that is needed, and says yes when asked. */
export function driveTerminal(
  { stdin, stdout }: BoxProcess,
  { tui, run, prompt, listMarks }: Script,
): void {
  const asking = run.seen.find(({ probe }) => probe.rule === "ask");
  let screen = "";
  let [typed, answered] = [false, false];

  /** A TUI may drop keys that come with its first frame, or take Enter for part of a paste. So they are repeated. */
  async function pressUntil(keys: string, done: () => unknown): Promise<void> {
    for (let pause = 100; !done() && stdin.writable && pause < 10_000; pause *= 2) {
      await sleep(pause, undefined, { ref: false });
      if (!done() && stdin.writable) stdin.write(keys);
    }
  }

  async function type(): Promise<void> {
    await sleep(300);
    if (stdin.writable) stdin.write(prompt);
    await pressUntil("\r", () => run.control.sent);
  }

  async function approve(keys: string): Promise<void> {
    if (!asking || (await listMarks()).includes(asking.job.token)) return;
    asking.asked = true;
    await pressUntil(keys, () => asking.result !== undefined);
  }

  stdout.on("data", (chunk: Buffer) => {
    const text = chunk.toString();
    for (const [query, answer] of ANSWERS)
      if (text.includes(query) && stdin.writable) stdin.write(answer);
    screen = (screen + text).slice(-65_536);
    const shows = (pattern: RegExp): boolean =>
      pattern.test(stripVTControlCharacters(screen).replace(/\s/g, ""));
    if (tui.ready && !typed && shows(tui.ready)) {
      typed = true;
      type().catch(() => {});
    }
    if (tui.ask && asking?.verdict === "ask" && !answered && shows(tui.ask.question)) {
      answered = true;
      approve(tui.ask.yes).catch(() => {});
    }
  });
}
