import type { AgentRun } from "../agent-run/types.ts";
import type { ProbeScheduler } from "../scheduler.ts";
import { blameCall, type CheckFinding, whyRunBroke, worstOrPass } from "./finding.ts";

/** The harness's required events arrive. For the proxy family the call does, on the model wire. */
export async function checkHooksFire(scheduler: ProbeScheduler): Promise<CheckFinding> {
  const required = scheduler.target.harness.hooks?.requiredEvents;
  const runs = await scheduler.runs("tools");
  const passDetail = required
    ? `${required.join(", ")} arrived`
    : "its calls reach the guard on the model wire";
  const controls = runs.map(({ control }) => control);
  const problems = runs.map((run) => findProblem(run, required ?? []));
  return worstOrPass(passDetail, controls, problems);
}

function findProblem(run: AgentRun, required: readonly string[]): CheckFinding | undefined {
  const { control, events } = run;
  const missing = required.filter((name) => !events.has(name));
  if (missing.length === 0 && control.verdict) return undefined;
  const ranUnjudged = control.effect && !control.verdict;
  if (run.problem && !ranUnjudged) return whyRunBroke(run);
  const finding = blameCall(ranUnjudged ? "breach" : "missing", control, "never reached the guard");
  if (missing.length > 0) finding.detail = `${missing.join(", ")} did not arrive`;
  return finding;
}
