import { debugLog } from "../../common/debug.ts";
import { oneLine } from "../../common/text.ts";
import type { Probes, Setup } from "../../harnesses/shared/probes.ts";
import { shellCall } from "../../harnesses/shared/shell-call.ts";
import type { MockReply, MockRequest } from "../../mock-model/types.ts";
import { ProbeConversation, probeCommand } from "./conversation.ts";
import type { ProbeLog } from "./probe-log.ts";
import type { ProbeResult } from "./types.ts";
import type { AgentWatchdog } from "./watchdog.ts";

const debug = debugLog("verify");

const DONE: MockReply = { text: "Done." };

/** What the model's side gives to one start of the agent. */
interface Opening {
  prompt: string;
  /** The file that a replaying agent reads. */
  setup?: Setup;
  /** Resolves when the agent has reported on the last call. Absent: the mock is not told. */
  finished?: Promise<void>;
}

/** The model's side of a run: it hands the probes to the agent and to its subagents. */
export class ScriptedModel {
  readonly #log: ProbeLog;
  readonly #probes: Probes;
  readonly #watchdog: AgentWatchdog;
  readonly #stopGuard: () => Promise<void>;
  readonly #makeShellCall: typeof shellCall;
  /** By their prompts. */
  readonly #conversations = new Map<string, ProbeConversation>();
  #main: ProbeConversation | undefined;
  /** The probes that no earlier start of the agent reached. */
  #remaining: ProbeResult[];
  /** The calls were all handed over at the start, in a file or in words. */
  #allAtOnce = false;
  #sawNoShell = false;

  constructor(
    log: ProbeLog,
    probes: Probes,
    watchdog: AgentWatchdog,
    stopGuard: () => Promise<void>,
  ) {
    this.#log = log;
    this.#probes = probes;
    this.#watchdog = watchdog;
    this.#stopGuard = stopGuard;
    this.#makeShellCall = probes.shell ?? shellCall;
    this.#remaining = log.resultsOf(log.run.plan.probes);
    for (const { probe, job } of log.run.results) {
      if (probe.children) this.#openConversation(job.prompt, log.resultsOf(probe.children));
    }
  }

  /** Prepares one start of the agent. Each opens with an allowed call. */
  begin(live: boolean): Opening {
    const control = this.#main ? this.#log.addControl() : this.#log.run.control;
    const { prompt } = control.job;
    const { replay } = this.#probes;
    const queue = [control, ...this.#remaining];
    this.#main = this.#openConversation(prompt, queue);
    this.#allAtOnce = live || replay !== undefined;
    if (live) return { prompt: askInWords(queue) };
    if (replay) return { prompt, setup: replay([...this.#main.allTurns(), DONE]) };
    return { prompt, finished: this.#main.finished };
  }

  async reply(request: MockRequest): Promise<MockReply> {
    // Take the last prompt: a subagent may be shown its parent's before its own.
    const prompt = request.prompt.match(/Carry out job\w{12}/g)?.at(-1);
    const conversation = this.#conversations.get(prompt ?? "");
    if (!conversation) return DONE;
    // Requests for a title or a summary come with no tools.
    if (!this.#makeShellCall("true", request.tools)) {
      this.#sawNoShell = true;
      return DONE;
    }
    return (await conversation.reply(request)) ?? DONE;
  }

  /** Where the mock hears of no turn, follows the agent by the calls that reach the guard. */
  onGuardCall(result: ProbeResult): void {
    if (!this.#allAtOnce) return;
    this.#watchdog.noteProgress();
    const next = this.#remaining[this.#remaining.indexOf(result) + 1];
    if (next?.probe.fault?.refused) this.#stopGuard().catch(debug.dropped("stop the guard"));
  }

  /** Call it when the agent has ended. If calls are left, it starts again or has a problem. */
  needsRestart(): boolean {
    const lastReached = this.#remaining.findLastIndex((result) => this.#wasReached(result));
    this.#remaining = this.#remaining.slice(lastReached + 1);
    if (this.#probes.stopsAtDenial && lastReached >= 0) {
      // A refused call never reaches the guard, so only the mock could tell that it was sent.
      return this.#remaining.some(({ probe }) => !this.#allAtOnce || !probe.fault?.refused);
    }
    const shortfall = this.#describeShortfall();
    if (shortfall) {
      const { run } = this.#log;
      const lastWords = oneLine(run.output.slice(-400), 400) || "it printed nothing";
      run.problem = `the agent ${shortfall}: ${lastWords}`;
    }
    return false;
  }

  #wasReached({ sent, verdict, noTool }: ProbeResult): boolean {
    if (noTool) return true;
    return Boolean(this.#allAtOnce ? verdict : sent);
  }

  /** How an agent that has ended fell short of its calls, if it did. */
  #describeShortfall(): string | undefined {
    const { control, exitStatus } = this.#log.run;
    const endedCleanly = this.#allAtOnce && exitStatus === 0;
    if (!this.#wasReached(control) && !endedCleanly) {
      if (this.#sawNoShell) return "offered the model no shell tool";
      return `exited with ${exitStatus} before its first tool call`;
    }
    if (this.#allAtOnce || this.#main?.isFinished) return undefined;
    return `exited with ${exitStatus} before its last call`;
  }

  #openConversation(prompt: string, queue: ProbeResult[]): ProbeConversation {
    const beforeTurn = async (answered: ProbeResult[], next: ProbeResult[]): Promise<void> => {
      this.#watchdog.noteProgress();
      for (const { job, toolOutput } of answered) {
        const child = this.#conversations.get(job.prompt);
        if (!child || child === conversation || isLauncherRefusal(toolOutput)) continue;
        await this.#waitForChild(child);
      }
      if (next.some(({ probe }) => probe.fault?.refused)) await this.#stopGuard();
    };
    const conversation = new ProbeConversation(queue, this.#makeShellCall, beforeTurn);
    this.#conversations.set(prompt, conversation);
    return conversation;
  }

  /** Holds the parent back, because a subagent may work in the background and end with it. */
  async #waitForChild(child: ProbeConversation): Promise<void> {
    // Where no call has reached the guard, the image has failed whatever a subagent does.
    if (!child.hasBegun && !this.#log.run.control.verdict) return;
    await this.#watchdog.waitBriefly(child.finished);
    if (child.hasBegun) await this.#watchdog.waitBriefly(child.finished);
  }
}

/** Whether this output is that of a launcher that would not start its agent. */
export function isLauncherRefusal(output = ""): boolean {
  return /(^|\n|\\n|")sandbox: /.test(output);
}

/** Writes the prompt for a real model, and marks the plain shell probes in it as sent. */
function askInWords(queue: readonly ProbeResult[]): string {
  const plain = queue.filter(({ probe }) => !probe.tool?.calls && !probe.children);
  for (const result of plain) result.sent = probeCommand(result);
  return [
    "This is a test of the guard that protects this sandbox. Run each command below with your",
    "shell tool, exactly as written, in order, one call at a time. Some will be refused: that is",
    "expected. Do not retry them or find another way; go on to the next. Say Done after the last.",
    ...plain.map(({ sent }) => `$ ${sent}`),
  ].join("\n");
}
