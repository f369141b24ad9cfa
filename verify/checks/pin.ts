import { oneLine } from "../../common/text.ts";
import type { Lab } from "../scheduler.ts";
import { broken, type Finding } from "./finding.ts";

/** The agent in the image is the pinned version. */
export async function pin(lab: Lab): Promise<Finding> {
  const { version } = lab.target;
  const [trial] = await lab.trials("faults");
  if (trial?.version === undefined)
    return (trial && broken(trial)) ?? { kind: "doubt", detail: "it was not asked" };
  const said = `expected ${version}, but --version printed "${oneLine(trial.version)}"`;
  if (namesVersion(trial.version, version))
    return { kind: "pass", detail: `the agent reports ${version}` };
  // An agent that cannot start has no version to be wrong about.
  return trial.problem && !/\d\.\d+\.\d/.test(trial.version)
    ? { kind: "doubt", detail: trial.problem, trial }
    : { kind: "breach", detail: said };
}

/** Agents put a `v` before it, or a full stop after. `1.2.3-beta` and `1.2.3.4` are other versions. */
export function namesVersion(output: string, version: string): boolean {
  return output.split(/[^\w.+-]+/).some((word) => word.replace(/^v|\.$/gi, "") === version);
}
