import { randomBytes } from "node:crypto";
import { oneLine } from "../../common/text.ts";
import type { Call } from "../../harnesses/shared/probes.ts";
import type { shellCall } from "../../harnesses/shared/shell-call.ts";
import type { MockCall, MockReply, MockRequest, OfferedTool } from "../../mock-model/types.ts";
import type { ProbeResult } from "./types.ts";

/** One call of a probe. Only its last one leaves the mark. */
interface Step {
  seen: ProbeResult;
  call: Call;
  last: boolean;
}

/** Runs before each new turn, with the probes whose results have just come and those that go out next. */
type BeforeTurn = (answered: ProbeResult[], next: ProbeResult[]) => Promise<void>;

/** Sends one agent its probes, a turn at a time. */
export class Conversation {
  isFinished = false;
  #onFinished: () => void = () => {};
  readonly finished = new Promise<void>((resolve) => {
    this.#onFinished = resolve;
  });
  readonly #queue: ProbeResult[];
  readonly #shell: typeof shellCall;
  readonly #beforeTurn: BeforeTurn;
  /** An agent that repeats a request gets the same reply. */
  readonly #replies: Promise<MockReply | undefined>[] = [];
  /** What is left of a probe that takes several turns. */
  #steps: Step[] = [];
  #open: (Step & { id: string })[] = [];

  constructor(queue: ProbeResult[], shell: typeof shellCall, beforeTurn: BeforeTurn) {
    this.#queue = [...queue];
    this.#shell = shell;
    this.#beforeTurn = beforeTurn;
  }

  get hasBegun(): boolean {
    return this.#replies.length > 0;
  }

  /** `undefined` once there is nothing left to send. */
  reply(request: MockRequest): Promise<MockReply | undefined> {
    this.#replies[request.turn] ??= this.#advance(request);
    return this.#replies[request.turn] as Promise<MockReply | undefined>;
  }

  /** Every turn at once, for an agent that replays a file. No other agent can be scripted from it. */
  allTurns(): MockReply[] {
    const turns: MockReply[] = [];
    for (const seen of this.#queue) seen.noTool = seen.probe.children !== undefined;
    for (let steps = this.#nextTurn([]); steps.length > 0; steps = this.#nextTurn([]))
      turns.push(this.#send(steps, ""));
    return turns;
  }

  async #advance({ tools, results }: MockRequest): Promise<MockReply | undefined> {
    const answered = this.#open.filter(({ last }) => last);
    // Some protocols carry no ids.
    for (const { seen, id } of answered)
      seen.result = (results.find((result) => result.id === id) ?? results.at(-1))?.text ?? "";
    const steps = this.#nextTurn(tools);
    const probesOf = (some: Step[]): ProbeResult[] => some.map(({ seen }) => seen);
    await this.#beforeTurn(probesOf(answered), probesOf(steps));
    if (steps.length > 0) return this.#send(steps, results.at(-1)?.text ?? "");
    this.#open = [];
    this.isFinished = true;
    this.#onFinished();
    return undefined;
  }

  #nextTurn(offered: OfferedTool[]): Step[] {
    while (this.#steps.length === 0 && this.#queue.length > 0)
      this.#steps = this.#stepsOfNext(offered);
    const turn = this.#steps.splice(0, 1);
    while (this.#queue[0]?.probe.parallel) turn.push(...this.#stepsOfNext(offered));
    return turn;
  }

  #stepsOfNext(offered: OfferedTool[]): Step[] {
    const seen = this.#queue.shift();
    if (!seen || seen.noTool) return [];
    const make = seen.probe.tool?.calls;
    const calls = [
      (make ? make(seen.job, offered) : this.#shell(commandOf(seen), offered)) ?? [],
    ].flat();
    seen.noTool = calls.length === 0;
    return calls.map((call, index) => ({ seen, call, last: index === calls.length - 1 }));
  }

  #send(steps: Step[], latestResult: string): MockReply {
    this.#open = [];
    const calls = steps.map((step): MockCall => {
      const call = typeof step.call === "function" ? step.call(latestResult) : step.call;
      const id = call.id ?? `call_${randomBytes(12).toString("hex")}`;
      const input = typeof call.input === "string" ? call.input : JSON.stringify(call.input);
      if (step.last) step.seen.sent = oneLine(`${call.tool} ${input}`, 300);
      this.#open.push({ ...step, id });
      return { ...call, id };
    });
    return { calls };
  }
}

/** The command of a probe that uses the shell. */
export function commandOf({ probe, job }: ProbeResult): string {
  return probe.tool?.command?.(job) ?? job.command;
}
