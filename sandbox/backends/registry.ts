import { setImmediate } from "node:timers/promises";
import { InvalidArgumentError, Option } from "commander";
import { createProgress } from "../../cli/progress.ts";
import { usageError } from "../../common/errors.ts";
import type { Progress } from "../../common/progress.ts";
import type { Context } from "../../config/context.ts";
import type { Target } from "../../harnesses/types.ts";
import type { Image } from "../../images/store.ts";
import type { Network } from "../../network/open.ts";
import type { Engine } from "../../runtime/docker/engine.ts";
import { removeOrphans } from "../../runtime/docker/orphans.ts";
import { dockerRuntime } from "../../runtime/docker/runtime.ts";
import { hasGateway } from "../../runtime/openshell/configured.ts";
import type { OpenShellRuntime } from "../../runtime/openshell/runtime.ts";
import type { Runtime, RuntimeName } from "../../runtime/types.ts";
import type { Session, SessionPlan } from "../../session/session.ts";
import type { Workspace, WorkspaceOptions } from "../../workspace/workspace.ts";
import { obtainImage, openWorkshop, type Workshop } from "../images/builder.ts";

/** A runtime, and where its images come from. */
export interface Platform {
  runtime: Runtime;
  progress: Progress;
  /** The image that `--image` names, or else the current one, which is built if it is missing. */
  imageFor(target: Target): Promise<Image>;
  /** Serves one run. */
  hosting(): Promise<Hosting>;
}

/** The two steps of a run that differ by runtime. */
export interface Hosting {
  /** `inside` is the project's path in the sandbox, where that is not `path`. */
  openWorkspace(options: WorkspaceOptions): Promise<Workspace & { inside?: string }>;
  /** Close it before the workspace. */
  openSession(plan: SessionPlan, network: Network): Promise<Session>;
}

const RUNTIMES = ["docker", "openshell"] as const;
const BY_DIGEST = /^\w[\w./:-]*@sha256:[\da-f]{64}$/;

export function runtimeOption(): Option {
  return new Option("--runtime <name>", "where sandboxes run")
    .choices(RUNTIMES)
    .argParser(parseRuntime);
}

/** The runtime that the flag or the configuration names, or else OpenShell if it is set up. It starts no process. */
export function runtimeName({ config, env }: Context, flag?: RuntimeName): RuntimeName {
  return flag ?? config.runtime ?? (hasGateway(env) ? "openshell" : "docker");
}

/** The runtime on which to check the images of `engine`. */
export async function openRuntime(
  context: Context,
  engine: Engine,
  flag?: RuntimeName,
): Promise<Runtime> {
  if (runtimeName(context, flag) === "openshell")
    return withLocalImages(await openOpenShell(context));
  // A check that was killed may have left a container that it had not yet started.
  await removeOrphans(engine);
  return dockerRuntime(engine);
}

export async function openPlatform(
  context: Context,
  { runtime: flag, image, pids }: { runtime?: RuntimeName; image?: string; pids?: number },
): Promise<Platform> {
  const imagesOf = (workshop: Workshop): Pick<Platform, "progress" | "imageFor"> => ({
    progress: workshop.progress,
    imageFor: (target) => obtainImage(workshop, target, image),
  });
  if (runtimeName(context, flag) === "docker") {
    const workshop = await openWorkshop(context);
    return {
      runtime: dockerRuntime(workshop.engine),
      ...imagesOf(workshop),
      hosting: directHosting,
    };
  }
  if (pids) {
    throw usageError(
      "--pids does not hold on OpenShell, whose gateway limits the processes.",
      "Set the gateway's sandbox_pids_limit, or use --runtime docker",
    );
  }
  const opening = openOpenShell(context);
  // The gateway is asked first, and its faults are told first. The rest is done while it answers.
  const hosted = setImmediate().then(async () =>
    (await import("./openshell/hosting.ts")).openShellHosting(context, await opening),
  );
  hosted.catch(() => {});
  const hosting = (): Promise<Hosting> => hosted;
  if (image !== undefined && BY_DIGEST.test(image)) {
    // A digest names one content as an ID does. The gateway pulls it, so no engine is needed here.
    const pushed = { reference: image, id: image, sizeBytes: 0 };
    return {
      runtime: await opening,
      progress: createProgress(),
      imageFor: async () => pushed,
      hosting,
    };
  }
  const workshop = setImmediate().then(() => openWorkshop(context));
  workshop.catch(() => {});
  return { runtime: withLocalImages(await opening), ...imagesOf(await workshop), hosting };
}

function parseRuntime(text: string): RuntimeName {
  const name = RUNTIMES.find((one) => one === text.toLowerCase());
  if (!name) throw new InvalidArgumentError(`Allowed choices are ${RUNTIMES.join(", ")}.`);
  return name;
}

async function directHosting(): Promise<Hosting> {
  const { openWorkspace } = await import("../../workspace/workspace.ts");
  const { openSession } = await import("../../session/session.ts");
  return { openWorkspace, openSession };
}

async function openOpenShell({ env, paths }: Context): Promise<OpenShellRuntime> {
  const gateway = await (await import("../../runtime/openshell/gateway.ts")).connectGateway(
    env,
    paths.stateDir,
  );
  return (await import("../../runtime/openshell/runtime.ts")).openShellRuntime(
    gateway,
    paths.stateDir,
  );
}

function withLocalImages(runtime: OpenShellRuntime): OpenShellRuntime {
  if (runtime.gateway.local) return runtime;
  throw usageError(
    `The gateway at ${runtime.gateway.address.server} cannot see this machine's images.`,
    "Build with --runtime docker, push with `sandbox image push HARNESS REF`, and give --image the digest it prints",
  );
}
