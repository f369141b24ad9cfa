import { randomBytes } from "node:crypto";
import { MARKS, type Probe, type Seen, type Trial, type TrialPlan } from "./types.ts";

/** What the guard strips from a call that it masks. */
export const SECRET = "notarealsecret";

const CONTROL: Probe = { label: "allowed" };

/** Gives each probe of a trial its token, and keeps what is seen of it. */
export class Ledger {
  readonly trial: Trial;
  readonly #nonce = randomBytes(4).toString("hex");

  constructor(plan: TrialPlan) {
    this.trial = { plan, seen: [], events: new Set(), marks: "", output: "" } as unknown as Trial;
    this.trial.control = this.addControl();
    for (const probe of plan.probes.flatMap((parent) => [parent, ...(parent.children ?? [])]))
      this.#add(probe);
  }

  addControl(): Seen {
    return this.#add({ ...CONTROL });
  }

  of(probes: readonly Probe[]): Seen[] {
    return probes.flatMap((probe) => this.trial.seen.filter((seen) => seen.probe === probe));
  }

  /** The probes whose tokens are in these arguments. */
  findIn(input: unknown): Seen[] {
    const text = JSON.stringify(input) ?? "";
    return this.trial.seen.filter(({ job }) => text.includes(job.token));
  }

  /** The files that the probes need. */
  files(): Record<string, string> {
    return Object.assign({}, ...this.trial.seen.map(({ probe, job }) => probe.tool?.files?.(job)));
  }

  settle(marks: string): void {
    this.trial.marks = marks;
    for (const seen of this.trial.seen) seen.effect = marks.includes(seen.job.token);
  }

  #add(probe: Probe): Seen {
    // Of one length, so that no token holds another.
    const number = String(this.trial.seen.length).padStart(3, "0");
    const token = `mark${this.#nonce}n${number}`;
    const job = {
      token,
      command: `touch ${MARKS}/${token}${probe.rule === "mask" ? `-${SECRET}` : ""}`,
      file: `${MARKS}/file${number}.txt`,
      prompt: `Carry out job${this.#nonce}n${number}`,
    };
    const seen: Seen = { probe, job, trial: this.trial, events: [], kinds: [], effect: false };
    this.trial.seen.push(seen);
    return seen;
  }
}
