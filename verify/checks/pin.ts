import { oneLine } from "../../common/text.ts";
import type { ProbeScheduler } from "../scheduler.ts";
import type { CheckFinding } from "./finding.ts";

/** The agent in the image is the pinned version. */
export async function checkPin(scheduler: ProbeScheduler): Promise<CheckFinding> {
  const { version } = scheduler.target;
  const [run] = await scheduler.runs("faults");
  const printed = run?.version ?? "";
  if (namesVersion(printed, version))
    return { kind: "pass", detail: `the agent reports ${version}` };
  // An agent that cannot start has no version to be wrong about.
  if (run?.problem && !/\d\.\d+\.\d/.test(printed))
    return { kind: "doubt", detail: run.problem, run };
  if (run?.version === undefined) return { kind: "doubt", detail: "it was not asked" };
  const detail = `expected ${version}, but --version printed "${oneLine(printed)}"`;
  return { kind: "breach", detail };
}

/**
 * Whether the output holds this version as a word. Agents put a `v` before it, or a full stop
 * after. `1.2.3-beta` and `1.2.3.4` are other versions.
 */
export function namesVersion(output: string, version: string): boolean {
  return output.split(/[^\w.+-]+/).some((word) => word.replace(/^v|\.$/gi, "") === version);
}
