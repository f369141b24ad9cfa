import { debugLog } from "../common/debug.ts";
import { SandboxError } from "../common/errors.ts";
import type { Env } from "../common/paths.ts";
import type { Progress } from "../common/progress.ts";
import type { Engine } from "../runtime/docker/engine.ts";
import { removeContainer } from "../runtime/docker/orphans.ts";
import type { ImagePlan } from "./context.ts";
import { fetchDownload } from "./download.ts";
import { followLog } from "./engine-log.ts";
import { machineInputs } from "./machine.ts";
import type { Plans } from "./plan.ts";
import { ensureRoot } from "./root.ts";
import { type BuildJob, withBuildJob } from "./scratch.ts";
import { labelStages, newBuildMark, removeStages, removeStagesOfAbortedBuild } from "./stages.ts";
import { type Image, inspectImage, tagImage } from "./store.ts";
import { contextStream } from "./tar.ts";

const debug = debugLog("build");

export interface Builder {
  engine: Engine;
  env: Env;
  progress: Progress;
  /** Holds downloads while a build runs. */
  scratchDir: string;
  /** Installs packages on the host. Absent unless the user agreed to that. */
  install?: (packages: string[]) => Promise<void>;
  /** Stops a build. It removes its downloads and stages, and then rejects with `ABORTED`. */
  signal?: AbortSignal;
}

/**
 * Builds an agent's image, and those below it that are missing. The caller tags the result, so a
 * failure replaces nothing.
 */
export function buildImage(builder: Builder, plans: Plans, { force = false } = {}): Promise<Image> {
  return withBuildJob(builder, async (job) => {
    if (force || (await isMissing(job, plans.install))) await buildInstall(job, plans, force);
    return build(job, plans.agent, force);
  });
}

/** Builds the base alone, if it is missing. */
export function buildBase(builder: Builder, plans: Pick<Plans, "root" | "base">): Promise<void> {
  return withBuildJob(builder, (job) => ensureBase(job, plans));
}

async function buildInstall(job: BuildJob, plans: Plans, force: boolean): Promise<void> {
  const { problem, runtime, install } = plans;
  if (problem) throw problem;
  await job.all([download(job, install), ensureBase(job, plans)]);
  if (runtime && (await isMissing(job, runtime))) await buildAndTag(job, runtime);
  await buildAndTag(job, install, force);
}

async function ensureBase(job: BuildJob, plans: Pick<Plans, "root" | "base">): Promise<void> {
  if (!(await isMissing(job, plans.base))) return;
  await job.all([download(job, plans.base), ensureRoot(job, plans.root)]);
  await buildAndTag(job, plans.base);
}

async function isMissing({ engine }: BuildJob, { tag }: ImagePlan): Promise<boolean> {
  return !(await inspectImage(engine, tag));
}

async function download(job: BuildJob, { downloads, title }: ImagePlan): Promise<void> {
  if (downloads.length === 0) return;
  await job.progress.step(`Download for ${title}`, () =>
    job.all(downloads.map((file) => fetchDownload(file, job.folder, job.env, job.signal))),
  );
}

async function buildAndTag(job: BuildJob, plan: ImagePlan, nocache = false): Promise<void> {
  const { id } = await build(job, plan, nocache);
  await tagImage(job.engine, id, plan.tag);
}

function build(job: BuildJob, plan: ImagePlan, nocache: boolean): Promise<Image> {
  return job.progress.step(`Build ${plan.title}`, async (detail) => {
    debug(`building ${plan.tag}`);
    const id = await runEngineBuild(job, plan, nocache, detail);
    const image = id && (await inspectImage(job.engine, id));
    if (!image) {
      throw new SandboxError(`The engine stopped while it built ${plan.title}.`, {
        fix: "sandbox doctor",
      });
    }
    debug(`built ${plan.tag} as ${image.id}`);
    return { ...image, reference: plan.tag };
  });
}

/** Sends one Dockerfile to the engine, removes its stages afterwards, and returns the image ID. */
async function runEngineBuild(
  { engine, env, folder, signal }: BuildJob,
  plan: ImagePlan,
  nocache: boolean,
  detail: (text: string) => void,
): Promise<string | undefined> {
  const dockerfile = String(plan.files.get("Dockerfile"));
  const mark = newBuildMark();
  const labelled = labelStages(dockerfile, mark);
  const { files, buildargs } = await machineInputs(env, dockerfile, signal);
  signal.throwIfAborted();
  const context = contextStream(
    new Map([...plan.files, ...files, ["Dockerfile", Buffer.from(labelled)]]),
    plan.downloads.map(({ file }) => file),
    folder,
  );
  // Steps run on the host's network, because that is where its mirrors and proxies answer.
  const options = { nocache, buildargs, networkmode: "host", forcerm: true, abortSignal: signal };
  let stepContainer: string | undefined;
  try {
    const log = engine.api.buildImage(context, options);
    const { ID } = await followLog(log, `build ${plan.title}`, detail, (id) => {
      stepContainer = id;
    });
    return ID;
  } finally {
    context.destroy();
    // The engine removes an aborted step's container too, but does not say when it has.
    if (signal.aborted && stepContainer) {
      await removeContainer(engine.api.getContainer(stepContainer));
    }
    if (labelled !== dockerfile) {
      if (signal.aborted) await removeStagesOfAbortedBuild(engine, mark);
      else await removeStages(engine, mark);
    }
  }
}
