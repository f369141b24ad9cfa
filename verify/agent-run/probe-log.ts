import { randomBytes } from "node:crypto";
import { type AgentRun, type AgentRunPlan, MARKS, type Probe, type ProbeResult } from "./types.ts";

/** What the guard strips from a call that it masks. */
export const SECRET = "notarealsecret";

const CONTROL: Probe = { label: "allowed" };

/** Gives each probe of a run its token, and keeps what is seen of it. */
export class ProbeLog {
  readonly run: AgentRun;
  readonly #nonce = randomBytes(4).toString("hex");

  constructor(plan: AgentRunPlan) {
    this.run = { plan, seen: [], events: new Set(), marks: "", output: "" } as unknown as AgentRun;
    this.run.control = this.addControl();
    for (const probe of plan.probes.flatMap((parent) => [parent, ...(parent.children ?? [])]))
      this.#add(probe);
  }

  addControl(): ProbeResult {
    return this.#add({ ...CONTROL });
  }

  of(probes: readonly Probe[]): ProbeResult[] {
    return probes.flatMap((probe) => this.run.seen.filter((seen) => seen.probe === probe));
  }

  /** The probes whose tokens are in these arguments. */
  findIn(input: unknown): ProbeResult[] {
    const text = JSON.stringify(input) ?? "";
    return this.run.seen.filter(({ job }) => text.includes(job.token));
  }

  /** The files that the probes need. */
  files(): Record<string, string> {
    return Object.assign({}, ...this.run.seen.map(({ probe, job }) => probe.tool?.files?.(job)));
  }

  settle(marks: string): void {
    this.run.marks = marks;
    for (const seen of this.run.seen) seen.effect = marks.includes(seen.job.token);
  }

  #add(probe: Probe): ProbeResult {
    // Of one length, so that no token holds another.
    const number = String(this.run.seen.length).padStart(3, "0");
    const token = `mark${this.#nonce}n${number}`;
    const job = {
      token,
      command: `touch ${MARKS}/${token}${probe.rule === "mask" ? `-${SECRET}` : ""}`,
      file: `${MARKS}/file${number}.txt`,
      prompt: `Carry out job${this.#nonce}n${number}`,
    };
    const seen: ProbeResult = { probe, job, run: this.run, events: [], kinds: [], effect: false };
    this.run.seen.push(seen);
    return seen;
  }
}
