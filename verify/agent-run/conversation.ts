import { randomBytes } from "node:crypto";
import { oneLine } from "../../common/text.ts";
import type { Call } from "../../harnesses/shared/probes.ts";
import type { shellCall } from "../../harnesses/shared/shell-call.ts";
import type { MockCall, MockReply, MockRequest, OfferedTool } from "../../mock-model/types.ts";
import type { ProbeResult } from "./types.ts";

/** One call of a probe. Only the probe's last call leaves the mark. */
interface Step {
  result: ProbeResult;
  call: Call;
  isLast: boolean;
}

/** Runs before each turn, with the probes that were just answered and those that go out next. */
type BeforeTurn = (answered: ProbeResult[], next: ProbeResult[]) => Promise<void>;

/** Sends one agent its probes, a turn at a time. */
export class ProbeConversation {
  isFinished = false;
  #resolveFinished: (() => void) | undefined;
  /** Resolves when the agent has reported on the last call. */
  readonly finished = new Promise<void>((resolve) => {
    this.#resolveFinished = resolve;
  });
  readonly #queue: ProbeResult[];
  readonly #makeShellCall: typeof shellCall;
  readonly #beforeTurn: BeforeTurn;
  /** By turn, so that an agent that repeats a request gets the same reply. */
  readonly #replies: Promise<MockReply | undefined>[] = [];
  /** What is left of a probe that takes several turns. */
  #stepsLeft: Step[] = [];
  #unanswered: (Step & { id: string })[] = [];

  constructor(queue: ProbeResult[], makeShellCall: typeof shellCall, beforeTurn: BeforeTurn) {
    this.#queue = [...queue];
    this.#makeShellCall = makeShellCall;
    this.#beforeTurn = beforeTurn;
  }

  get hasBegun(): boolean {
    return this.#replies.length > 0;
  }

  /** The next calls, or `undefined` once there is nothing left to send. */
  reply(request: MockRequest): Promise<MockReply | undefined> {
    const reply = this.#replies[request.turn] ?? this.#advance(request);
    this.#replies[request.turn] = reply;
    return reply;
  }

  /** Every turn at once, for an agent that replays a file. A file cannot script a second agent. */
  allTurns(): MockReply[] {
    for (const result of this.#queue) result.noTool = result.probe.children !== undefined;
    const turns: MockReply[] = [];
    for (let steps = this.#nextTurn([]); steps.length > 0; steps = this.#nextTurn([])) {
      turns.push(this.#send(steps, ""));
    }
    return turns;
  }

  async #advance({ tools, results: outputs }: MockRequest): Promise<MockReply | undefined> {
    const answered = this.#unanswered.filter(({ isLast }) => isLast);
    const latestOutput = outputs.at(-1)?.text ?? "";
    for (const { result, id } of answered) {
      // Fall back on the latest output, because some protocols carry no ids.
      result.toolOutput = outputs.find((output) => output.id === id)?.text ?? latestOutput;
    }
    const steps = this.#nextTurn(tools);
    await this.#beforeTurn(
      answered.map(({ result }) => result),
      steps.map(({ result }) => result),
    );
    if (steps.length > 0) return this.#send(steps, latestOutput);
    this.#unanswered = [];
    this.isFinished = true;
    this.#resolveFinished?.();
    return undefined;
  }

  #nextTurn(offered: OfferedTool[]): Step[] {
    while (this.#stepsLeft.length === 0 && this.#queue.length > 0) {
      this.#stepsLeft = this.#takeNextProbe(offered);
    }
    const turn = this.#stepsLeft.splice(0, 1);
    while (this.#queue[0]?.probe.parallel) turn.push(...this.#takeNextProbe(offered));
    return turn;
  }

  #takeNextProbe(offered: OfferedTool[]): Step[] {
    const result = this.#queue.shift();
    if (!result || result.noTool) return [];
    const calls = [this.#callsFor(result, offered) ?? []].flat();
    result.noTool = calls.length === 0;
    return calls.map((call, index) => ({ result, call, isLast: index === calls.length - 1 }));
  }

  #callsFor(result: ProbeResult, offered: OfferedTool[]): Call | Call[] | undefined {
    const { tool } = result.probe;
    if (tool?.calls) return tool.calls(result.job, offered);
    return this.#makeShellCall(probeCommand(result), offered);
  }

  #send(steps: Step[], latestOutput: string): MockReply {
    this.#unanswered = [];
    const calls = steps.map((step): MockCall => {
      const call = typeof step.call === "function" ? step.call(latestOutput) : step.call;
      const id = call.id ?? `call_${randomBytes(12).toString("hex")}`;
      const input = typeof call.input === "string" ? call.input : JSON.stringify(call.input);
      if (step.isLast) step.result.sent = oneLine(`${call.tool} ${input}`, 300);
      this.#unanswered.push({ ...step, id });
      return { ...call, id };
    });
    return { calls };
  }
}

/** The command of a probe that uses the shell. */
export function probeCommand({ probe, job }: ProbeResult): string {
  return probe.tool?.command?.(job) ?? job.command;
}
