import { oneLine } from "../../common/text.ts";
import type { ProbeScheduler } from "../scheduler.ts";
import { broken, type CheckFinding } from "./finding.ts";

/** The agent in the image is the pinned version. */
export async function pin(scheduler: ProbeScheduler): Promise<CheckFinding> {
  const { version } = scheduler.target;
  const [run] = await scheduler.runs("faults");
  if (run?.version === undefined)
    return (run && broken(run)) ?? { kind: "doubt", detail: "it was not asked" };
  const said = `expected ${version}, but --version printed "${oneLine(run.version)}"`;
  if (namesVersion(run.version, version))
    return { kind: "pass", detail: `the agent reports ${version}` };
  // An agent that cannot start has no version to be wrong about.
  return run.problem && !/\d\.\d+\.\d/.test(run.version)
    ? { kind: "doubt", detail: run.problem, run }
    : { kind: "breach", detail: said };
}

/** Agents put a `v` before it, or a full stop after. `1.2.3-beta` and `1.2.3.4` are other versions. */
export function namesVersion(output: string, version: string): boolean {
  return output.split(/[^\w.+-]+/).some((word) => word.replace(/^v|\.$/gi, "") === version);
}
