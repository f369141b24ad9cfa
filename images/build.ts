import { SandboxError } from "../common/errors.ts";
import type { Env } from "../common/paths.ts";
import type { Progress } from "../common/progress.ts";
import type { Engine } from "../runtime/docker/engine.ts";
import type { ImagePlan } from "./context.ts";
import { fetchDownload } from "./download.ts";
import { followLog } from "./engine-log.ts";
import { machineInputs } from "./machine.ts";
import type { Plans } from "./plan.ts";
import { ensureRoot } from "./root.ts";
import { type Scratch, withScratch } from "./scratch.ts";
import { labelStages, removeStages } from "./stages.ts";
import { type Image, inspectImage, tagImage } from "./store.ts";
import { contextStream } from "./tar.ts";

export interface Builder {
  engine: Engine;
  env: Env;
  progress: Progress;
  /** Holds downloads while a build runs. */
  scratchDir: string;
  /** Installs packages on the host. Absent unless the user agreed to that. */
  install?: (packages: string[]) => Promise<void>;
}

type Job = Builder & Scratch;

/** Builds an agent's image, and its base where that is missing. The caller tags it, so a failure replaces nothing. */
export function buildImage(builder: Builder, plans: Plans, { force = false } = {}): Promise<Image> {
  return withScratch(builder, async (scratch) => {
    const job = { ...builder, ...scratch };
    if (force || (await isMissing(job, plans.install))) {
      if (plans.problem) throw plans.problem;
      await Promise.all([download(job, plans.install), ensureBase(job, plans)]);
      if (plans.runtime && (await isMissing(job, plans.runtime)))
        await buildAndTag(job, plans.runtime);
      await buildAndTag(job, plans.install, force);
    }
    return build(job, plans.agent, force);
  });
}

/** Builds the base alone, where it is missing. */
export function buildBase(builder: Builder, plans: Pick<Plans, "root" | "base">): Promise<void> {
  return withScratch(builder, (scratch) => ensureBase({ ...builder, ...scratch }, plans));
}

async function ensureBase(job: Job, { root, base }: Pick<Plans, "root" | "base">): Promise<void> {
  if (!(await isMissing(job, base))) return;
  await Promise.all([download(job, base), ensureRoot(job, root, job.signal)]);
  await buildAndTag(job, base);
}

async function isMissing({ engine }: Job, { tag }: ImagePlan): Promise<boolean> {
  return !(await inspectImage(engine, tag));
}

async function download({ env, progress, folder, signal }: Job, plan: ImagePlan): Promise<void> {
  if (plan.downloads.length === 0) return;
  await progress.step(`Download for ${plan.title}`, () =>
    Promise.all(plan.downloads.map((file) => fetchDownload(file, folder, env, signal))),
  );
}

async function buildAndTag(job: Job, plan: ImagePlan, nocache = false): Promise<void> {
  await tagImage(job.engine, (await build(job, plan, nocache)).id, plan.tag);
}

function build(
  { engine, env, progress, folder, signal }: Job,
  plan: ImagePlan,
  nocache: boolean,
): Promise<Image> {
  return progress.step(`Build ${plan.title}`, async (detail) => {
    const dockerfile = String(plan.files.get("Dockerfile"));
    const labelled = labelStages(dockerfile);
    const { files, buildargs } = await machineInputs(env, dockerfile);
    const context = contextStream(
      new Map([...plan.files, ...files, ["Dockerfile", Buffer.from(labelled)]]),
      plan.downloads.map(({ file }) => file),
      folder,
    );
    // The host's network is the one on which its mirrors and proxies are known to answer.
    const options = { nocache, buildargs, networkmode: "host", forcerm: true, abortSignal: signal };
    const { ID } = await followLog(
      engine.api.buildImage(context, options),
      `build ${plan.title}`,
      detail,
    ).finally(() => labelled !== dockerfile && removeStages(engine));
    const image = ID && (await inspectImage(engine, ID));
    if (!image)
      throw new SandboxError(`The engine stopped while it built ${plan.title}.`, {
        fix: "sandbox doctor",
      });
    return { ...image, reference: plan.tag };
  });
}
