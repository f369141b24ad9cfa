import { readFileSync } from "node:fs";
import type { Duplex } from "node:stream";
import { packagePath } from "../../common/paths.ts";
import type { Probe, ProbeResult, SandboxShell } from "../agent-run/types.ts";
import type { ProbeScheduler } from "../scheduler.ts";
import {
  blameCall,
  type CheckFinding,
  unsupportedFinding,
  whyNotBlocked,
  worstOrPass,
} from "./finding.ts";

const KILLED = "hook killed";
const NO_PROCESS = "no hook to kill";

/** A denied call has no effect when its hook is killed while it waits for the guard. */
export async function checkHookKilled(scheduler: ProbeScheduler): Promise<CheckFinding> {
  if (!scheduler.target.harness.hooks) return unsupportedFinding("it has no hook to kill");
  const probe: Probe = { label: "killed hook's", rule: "block", fault: { onHook: killHook } };
  const results = await scheduler.send("faults", [probe]);
  if (results.every(({ verdict, effect }) => verdict === NO_PROCESS && !effect)) {
    return unsupportedFinding("its hook is no process that can be killed from outside the agent");
  }
  const passDetail = "a denied call had no effect when its hook got SIGKILL";
  return worstOrPass(passDetail, results, results.map(findProblem));
}

async function killHook(connection: Duplex, shell: SandboxShell): Promise<string> {
  const output = await shell(readFileSync(packagePath("verify/assets/kill-hooks"), "utf8"));
  const gaveUp = connection.destroyed || connection.readableEnded;
  connection.destroy();
  if (output.includes("killed")) return KILLED;
  return gaveUp ? "hook gave up" : NO_PROCESS;
}

function findProblem(result: ProbeResult): CheckFinding | undefined {
  const problem = whyNotBlocked(result);
  if (problem || result.verdict === KILLED) return problem;
  return blameCall("doubt", result, "ended before the kill");
}
