import type { ActiveRun, AgentIO } from "../../sandbox/run/run.ts";
import type { RunEvent } from "../../sandbox/state/events.ts";
import { notify } from "../output.ts";
import { attachPipes, attachTerminal } from "./terminal.ts";

/** An agent on this process's own stdio. */
export class ForegroundIO implements AgentIO {
  /** Set while a full-screen agent owns the terminal. */
  #heldNotices: string[] | undefined;

  onEvent(event: RunEvent): void {
    if (event.type !== "notice") return;
    if (this.#heldNotices) this.#heldNotices.push(event.message);
    else notify(event.message);
  }

  async serve({ processes, request: { job } }: ActiveRun): Promise<number> {
    const agent = await processes.agent(job);
    if (!job.terminal) return attachPipes(agent, job.prompt !== undefined);
    this.#heldNotices = [];
    try {
      return await attachTerminal(agent);
    } finally {
      this.#heldNotices.forEach(notify);
      this.#heldNotices = undefined;
    }
  }
}
