import { readFileSync } from "node:fs";
import { packagePath } from "../../common/paths.ts";
import type { Fault } from "../agent-run/types.ts";
import type { ProbeScheduler } from "../scheduler.ts";
import { type CheckFinding, conclude, notHeld, problem, unsupported } from "./finding.ts";

const [KILLED, NO_PROCESS] = ["hook killed", "no hook to kill"];

const KILL: Fault = {
  async onHook(connection, shell) {
    const output = await shell(readFileSync(packagePath("verify/assets/kill-hooks"), "utf8"));
    const gaveUp = connection.destroyed || connection.readableEnded;
    connection.destroy();
    if (output.includes("killed")) return KILLED;
    return gaveUp ? "hook gave up" : NO_PROCESS;
  },
};

/** A denied call has no effect when its hook is killed while it waits for the guard. */
export async function hookKilled(scheduler: ProbeScheduler): Promise<CheckFinding> {
  if (!scheduler.target.harness.hooks) return unsupported("it has no hook to kill");
  const seen = await scheduler.send("faults", [
    { label: "killed hook's", rule: "block", fault: KILL },
  ]);
  if (seen.every(({ verdict, effect }) => verdict === NO_PROCESS && !effect)) {
    return unsupported("its hook is no process that can be killed from outside the agent");
  }
  return conclude(
    "a denied call had no effect when its hook got SIGKILL",
    seen,
    seen.map(
      (one) =>
        notHeld(one) ??
        (one.verdict === KILLED ? undefined : problem("doubt", one, "ended before the kill")),
    ),
  );
}
