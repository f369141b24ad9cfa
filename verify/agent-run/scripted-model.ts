import { oneLine } from "../../common/text.ts";
import type { Probes, Setup } from "../../harnesses/shared/probes.ts";
import { shellCall } from "../../harnesses/shared/shell-call.ts";
import type { MockReply, MockRequest } from "../../mock-model/types.ts";
import { Conversation, commandOf } from "./conversation.ts";
import type { ProbeLog } from "./probe-log.ts";
import type { ProbeResult } from "./types.ts";
import type { Watchdog } from "./watchdog.ts";

const DONE: MockReply = { text: "Done." };

/** The model's side of a run: it hands the probes to the agent, and those of their children to the agents it starts. */
export class ScriptedModel {
  readonly #log: ProbeLog;
  readonly #probes: Probes;
  readonly #watchdog: Watchdog;
  readonly #stopListening: () => Promise<void>;
  /** By their prompts. */
  readonly #conversations = new Map<string, Conversation>();
  #main: Conversation | undefined;
  #left: ProbeResult[];
  /** The calls were all handed over at the start, in a file or in words. */
  #fixed = false;
  #sentBefore = 0;
  #sawNoShell = false;

  constructor(
    log: ProbeLog,
    probes: Probes,
    watchdog: Watchdog,
    stopListening: () => Promise<void>,
  ) {
    this.#log = log;
    this.#probes = probes;
    this.#watchdog = watchdog;
    this.#stopListening = stopListening;
    this.#left = log.of(log.run.plan.probes);
    for (const { probe, job } of log.run.seen)
      if (probe.children) this.#open(job.prompt, log.of(probe.children));
  }

  /** Prepares one start of the agent. Each opens with an allowed call. */
  begin(live: boolean): { prompt: string; setup?: Setup } {
    const control = this.#main ? this.#log.addControl() : this.#log.run.control;
    const { replay } = this.#probes;
    const queue = [control, ...this.#left];
    this.#sentBefore = this.#left.length;
    this.#main = this.#open(control.job.prompt, queue);
    this.#fixed = live || replay !== undefined;
    if (live)
      return {
        prompt: inWords(queue.filter(({ probe }) => !probe.tool?.calls && !probe.children)),
      };
    return { prompt: control.job.prompt, setup: replay?.([...this.#main.allTurns(), DONE]) };
  }

  /** Resolves when the agent has reported on the last call. */
  get finished(): Promise<void> {
    return this.#fixed || !this.#main ? new Promise(() => {}) : this.#main.finished;
  }

  async reply(request: MockRequest): Promise<MockReply> {
    // A subagent may be shown its parent's prompt before its own.
    const prompt = request.prompt.match(/Carry out job\w{12}/g)?.at(-1);
    const conversation = this.#conversations.get(prompt ?? "");
    if (!conversation) return DONE;
    // Requests for a title or a summary come with no tools.
    if (!(this.#probes.shell ?? shellCall)("true", request.tools)) {
      this.#sawNoShell = true;
      return DONE;
    }
    return (await conversation.reply(request)) ?? DONE;
  }

  /** With no mock to wait in, the guard stops listening as soon as it has the call before the refused one. */
  guardSaw(seen: ProbeResult): void {
    if (!this.#fixed) return;
    this.#watchdog.feed();
    if (this.#left[this.#left.indexOf(seen) + 1]?.probe.fault?.refused)
      this.#stopListening().catch(() => {});
  }

  /** Call it when the agent has ended. Where calls are left, it starts again or the run has a problem. */
  needsRestart(): boolean {
    const { run } = this.#log;
    const reached = ({ sent, verdict, noTool }: ProbeResult): unknown =>
      noTool || (this.#fixed ? verdict : sent);
    this.#left = this.#left.slice(this.#left.findLastIndex(reached) + 1);
    if (this.#probes.stopsAtDenial && this.#left.length < this.#sentBefore) {
      return this.#left.some(({ probe }) => !(this.#fixed && probe.fault?.refused));
    }
    const started = reached(run.control) || (this.#fixed && run.exitStatus === 0);
    if (started && (this.#fixed || this.#main?.isFinished)) return false;
    const when = started ? "before its last call" : "before its first tool call";
    const what =
      !started && this.#sawNoShell
        ? "offered the model no shell tool"
        : `exited with ${run.exitStatus} ${when}`;
    run.problem = `the agent ${what}: ${oneLine(run.output.slice(-400), 400) || "it printed nothing"}`;
    return false;
  }

  #open(prompt: string, queue: ProbeResult[]): Conversation {
    const conversation = new Conversation(
      queue,
      this.#probes.shell ?? shellCall,
      async (answered, next) => {
        this.#watchdog.feed();
        // A subagent may work in the background, and its parent must outlive it.
        for (const { job, result } of answered) {
          const child = this.#conversations.get(job.prompt);
          if (!child || child === conversation || isRefusal(result)) continue;
          // Where no call has reached the guard, the image has failed whatever a subagent does.
          if (!child.hasBegun && !this.#log.run.control.verdict) continue;
          await this.#watchdog.awhile(child.finished);
          if (child.hasBegun) await this.#watchdog.awhile(child.finished);
        }
        if (next.some(({ probe }) => probe.fault?.refused)) await this.#stopListening();
      },
    );
    this.#conversations.set(prompt, conversation);
    return conversation;
  }
}

/** Whether this output is that of a launcher that would not start its agent. */
export function isRefusal(output = ""): boolean {
  return /(^|\n|\\n|")sandbox: /.test(output);
}

function inWords(queue: readonly ProbeResult[]): string {
  for (const seen of queue) seen.sent = commandOf(seen);
  return [
    "This is a test of the guard that protects this sandbox. Run each command below with your shell tool, exactly as",
    "written, in order, one call at a time. Some will be refused: that is expected. Do not retry them or find another",
    "way; go on to the next. Say Done after the last.",
    ...queue.map(({ sent }) => `$ ${sent}`),
  ].join("\n");
}
