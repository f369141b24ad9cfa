import { SandboxError } from "../../common/errors.ts";
import type { Front } from "../../sandbox/run/run.ts";
import type { Ledger } from "../../sandbox/state/record-writer.ts";
import { notify } from "../output.ts";
import { attachPipes, attachTerminal } from "./terminal.ts";

/** The agent on this process's own stdio. */
export function foreground({ record }: Ledger): Front {
  // A full-screen agent owns the terminal, so notices wait until it has ended.
  let held: string[] | undefined;
  return {
    tell: (line) => void (held ? held.push(line) : notify(line)),
    async serve(processes, { admission: { job } }, started) {
      const agent = await processes.agent(job);
      started();
      if (!job.terminal) return attachPipes(agent, job.prompt !== undefined);
      held = [];
      return attachTerminal(agent).finally(() => {
        held?.forEach(notify);
        held = undefined;
      });
    },
    async join() {
      throw new SandboxError(`${record.name} belongs to the terminal that started it.`, {
        fix: `Open a shell in it with: sandbox exec ${record.name}. To leave and join an agent, start it with --detach`,
      });
    },
  };
}
