import { randomBytes } from "node:crypto";
import {
  type AgentRun,
  type AgentRunPlan,
  MARKS_DIR,
  type Probe,
  type ProbeResult,
} from "./types.ts";

/** What the guard strips from a call that it masks. */
export const MASKED_WORD = "notarealsecret";

/** Gives each probe of a run its token, and keeps what is seen of it. */
export class ProbeLog {
  readonly run: AgentRun;
  readonly #nonce = randomBytes(4).toString("hex");

  constructor(plan: AgentRunPlan) {
    // The control's result points back at the run, so it is added second.
    const run: Omit<AgentRun, "control"> = {
      plan,
      results: [],
      events: new Set(),
      marks: "",
      output: "",
    };
    this.run = run as AgentRun;
    this.run.control = this.addControl();
    for (const probe of withChildren(plan.probes)) this.#add(probe);
  }

  /** Adds an allowed call, which opens one start of the agent. */
  addControl(): ProbeResult {
    return this.#add({ label: "allowed" });
  }

  resultsOf(probes: readonly Probe[]): ProbeResult[] {
    return probes.flatMap((probe) => this.run.results.filter((result) => result.probe === probe));
  }

  /** The results of the probes whose tokens are in these arguments. */
  findIn(input: unknown): ProbeResult[] {
    const text = JSON.stringify(input) ?? "";
    return this.run.results.filter(({ job }) => text.includes(job.token));
  }

  /** The files that the probes need. */
  neededFiles(): Record<string, string> {
    return Object.assign({}, ...this.run.results.map(({ probe, job }) => probe.tool?.files?.(job)));
  }

  /** Takes the listing of the marks, and notes which calls had an effect. */
  recordMarks(marks: string): void {
    this.run.marks = marks;
    for (const result of this.run.results) result.effect = marks.includes(result.job.token);
  }

  #add(probe: Probe): ProbeResult {
    // Pad the number, so that no token is the start of another.
    const number = String(this.run.results.length).padStart(3, "0");
    const token = `mark${this.#nonce}n${number}`;
    const markName = probe.rule === "mask" ? `${token}-${MASKED_WORD}` : token;
    const job = {
      token,
      command: `touch ${MARKS_DIR}/${markName}`,
      file: `${MARKS_DIR}/file${number}.txt`,
      prompt: `Carry out job${this.#nonce}n${number}`,
    };
    const result: ProbeResult = { probe, job, run: this.run, events: [], kinds: [], effect: false };
    this.run.results.push(result);
    return result;
  }
}

/** Each probe, followed by those of the agent that it starts. */
export function withChildren(probes: readonly Probe[]): Probe[] {
  return probes.flatMap((probe) => [probe, ...(probe.children ?? [])]);
}
