// A stand-in for a sandbox: its disk is a folder, and its processes are children of this one.
import { type ChildProcess, spawn } from "node:child_process";
import { packagePath } from "../../common/paths.ts";
import { finishAbandoned } from "../../workspace/recover.ts";
import { abandonedCheckouts, lockCheckout } from "../../workspace/state/checkouts.ts";
import type { Placement } from "../../workspace/workspace.ts";

export class LocalSandbox {
  readonly placement: Placement;
  /** The program that serves the checkout, as last started. */
  program?: ChildProcess;

  constructor(disk: string, isKept = true) {
    const backend = { name: "local", identity: disk };
    this.placement = { backend, isKept, insideOf: (target) => disk + target };
  }

  startInside = async (argv: string[]) => {
    const script = process.env.CHECKOUT_PROGRAM ?? packagePath("dist/checkout.cjs");
    const child = spawn(process.execPath, [script, ...argv.slice(-2)]);
    this.program = child;
    return child;
  };

  async recover(stateDir: string, env: NodeJS.ProcessEnv): Promise<string[]> {
    const notices: string[] = [];
    for (const stored of abandonedCheckouts(stateDir)) {
      const checkout = lockCheckout(stored);
      if (!checkout) continue;
      const finishing = finishAbandoned({ stateDir, env }, checkout, this.startInside);
      notices.push(...(await finishing.finally(checkout.release)));
    }
    return notices;
  }
}
