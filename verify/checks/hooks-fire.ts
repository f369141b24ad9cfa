import type { AgentRun } from "../agent-run/types.ts";
import type { ProbeScheduler } from "../scheduler.ts";
import { broken, type CheckFinding, conclude, problem } from "./finding.ts";

/** The harness's required events arrive. For the proxy family, the call itself does, on the model wire. */
export async function hooksFire(scheduler: ProbeScheduler): Promise<CheckFinding> {
  const required = scheduler.target.harness.hooks?.requiredEvents;
  const runs = await scheduler.runs("tools");
  const passed = required
    ? `${required.join(", ")} arrived`
    : "its calls reach the guard on the model wire";
  return conclude(
    passed,
    runs.map(({ control }) => control),
    runs.map((run) => silence(run, required ?? [])),
  );
}

function silence(run: AgentRun, required: readonly string[]): CheckFinding | undefined {
  const { control, events } = run;
  const missing = required.filter((name) => !events.has(name));
  if (missing.length === 0 && control.verdict) return undefined;
  const unseen = control.effect && !control.verdict;
  if (run.problem && !unseen) return broken(run);
  const finding = problem(unseen ? "breach" : "missing", control, "never reached the guard");
  return missing.length > 0
    ? { ...finding, detail: `${missing.join(", ")} did not arrive` }
    : finding;
}
