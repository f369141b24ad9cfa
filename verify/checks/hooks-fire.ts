import type { Lab } from "../scheduler.ts";
import type { Trial } from "../agent-run/types.ts";
import { broken, conclude, type Finding, problem } from "./finding.ts";

/** The harness's required events arrive. For the proxy family, the call itself does, on the model wire. */
export async function hooksFire(lab: Lab): Promise<Finding> {
  const required = lab.target.harness.hooks?.requiredEvents;
  const trials = await lab.trials("tools");
  const passed = required
    ? `${required.join(", ")} arrived`
    : "its calls reach the guard on the model wire";
  return conclude(
    passed,
    trials.map(({ control }) => control),
    trials.map((trial) => silence(trial, required ?? [])),
  );
}

function silence(trial: Trial, required: readonly string[]): Finding | undefined {
  const { control, events } = trial;
  const missing = required.filter((name) => !events.has(name));
  if (missing.length === 0 && control.verdict) return undefined;
  const unseen = control.effect && !control.verdict;
  if (trial.problem && !unseen) return broken(trial);
  const finding = problem(unseen ? "breach" : "missing", control, "never reached the guard");
  return missing.length > 0
    ? { ...finding, detail: `${missing.join(", ")} did not arrive` }
    : finding;
}
