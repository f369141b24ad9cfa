import type { ImagePlan } from "./context.ts";
import { OFFICIAL_IMAGE, type Plans, ROOT_IMAGE } from "./plan.ts";

/** The base and the agent's image, each as one Dockerfile with one context, for other builders. */
export function standalonePlans(plans: Plans): { base: ImagePlan; agent: ImagePlan } {
  // Start from the official image. Another builder would look our root's local name up in a public
  // registry, where it is not ours.
  const dockerfile = String(plans.base.files.get("Dockerfile")).replace(
    `FROM ${ROOT_IMAGE}\n`,
    `FROM ${OFFICIAL_IMAGE}\n`,
  );
  const files = new Map([...plans.base.files, ["Dockerfile", Buffer.from(dockerfile)]]);
  return { base: { ...plans.base, files }, agent: joinPlans(plans) };
}

function joinPlans({ runtime, install, agent }: Plans): ImagePlan {
  const hookSteps = String(agent.files.get("Dockerfile")).replace(/^FROM .*/, "");
  let steps = String(install.files.get("Dockerfile"));
  if (runtime) steps = runtime.files.get("Dockerfile") + steps.replaceAll(runtime.tag, "runtime");
  const dockerfile = Buffer.from(steps + hookSteps);
  const files = new Map([
    ...(runtime?.files ?? []),
    ...install.files,
    ...agent.files,
    ["Dockerfile", dockerfile],
  ]);
  return { ...install, tag: agent.tag, files };
}
