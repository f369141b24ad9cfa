import { isDeepStrictEqual } from "node:util";
import { debugLog } from "../../common/debug.ts";
import { SandboxError } from "../../common/errors.ts";
import type { Progress } from "../../common/progress.ts";
import { shellQuote } from "../../common/text.ts";
import { type Context, loadConfig, loadContext } from "../../config/context.ts";
import { mergeSettings, type RunSettings } from "../../config/run-options.ts";
import type { Target } from "../../harnesses/types.ts";
import type { Backend } from "../../session/backend.ts";
import { passGate } from "../../verify/gate.ts";
import { needsAccount } from "../../verify/outcome.ts";
import type { Outcome } from "../../verify/types.ts";
import { openBackend } from "../backends/registry.ts";
import { currentImage, imageForBackend, openImageBuilder } from "../images/builder.ts";
import { resolveTarget, specOf } from "../targets.ts";
import { type AdmittedVariables, admitVariables } from "./env.ts";
import { chooseModelAccess, type ModelAccess } from "./model-access.ts";
import type { RunRequest } from "./request.ts";

const debug = debugLog("run");

/** A request whose image has passed the gate, with all that is needed to start it. */
export interface VerifiedRun {
  context: Context;
  request: RunRequest;
  settings: RunSettings;
  target: Target;
  backend: Backend;
  /** The run starts this ID, never a tag. */
  imageId: string;
  /** Absent for `shell`, which has no agent to check. */
  evidence?: Outcome;
  access: ModelAccess;
  env: AdmittedVariables;
}

export interface PrepareOptions {
  progress: Progress;
  /** Ends a build or a check. */
  signal?: AbortSignal;
}

/** Builds a missing image, checks an unchecked one, and refuses one that is not verified. */
export async function prepareRun(
  context: Context,
  request: RunRequest,
  options: PrepareOptions,
): Promise<VerifiedRun> {
  const verified = await verifyRequest(context, request, options);
  // A build or a check takes long enough for the user to edit the configuration meanwhile.
  if (isDeepStrictEqual(loadConfig(context.paths.configFile), context.config)) return verified;
  debug("the configuration has changed, so the run is prepared again");
  return prepareRun(loadContext(context.env), request, options);
}

async function verifyRequest(
  context: Context,
  request: RunRequest,
  { progress, signal }: PrepareOptions,
): Promise<VerifiedRun> {
  const { options } = request;
  const target = await resolveTarget(context, request.harness);
  const { harness } = target;
  const env = admitVariables(context, harness, request.assignments, options.unmaskEnv);
  const backend = await openBackend(context, options);
  debug(`${request.name} (${request.id}): ${specOf(target)} on ${backend.identity}`);

  // An image that the user names is judged first, key or no key. Otherwise these two faults are
  // told before a long build.
  if (!options.image) {
    await refuseUncheckable(context, target, progress);
    chooseModelAccess(context, harness, options);
  }
  const image = await imageForBackend(
    { context, backend, progress, signal },
    target,
    options.image,
  );
  let evidence: Outcome | undefined;
  if (harness.probes) {
    const subject = { imageId: image.id, target, backend, hostEnv: context.env, signal };
    const howToCheck = verifyCommand(target, request);
    const personPresent = request.job.terminal !== undefined;
    evidence = await passGate(subject, context.paths.state, progress, howToCheck, personPresent);
  }
  const settings = mergeSettings(context.config, options);
  const access = chooseModelAccess(context, harness, options);
  return { context, request, settings, target, backend, imageId: image.id, evidence, access, env };
}

/** A new image of an agent that needs an account could not pass the gate, so none is built. */
async function refuseUncheckable(
  context: Context,
  target: Target,
  progress: Progress,
): Promise<void> {
  const reason = needsAccount(target.harness);
  if (!reason) return;
  const builder = await openImageBuilder(context, progress);
  if (!(await currentImage(builder, target)))
    throw new SandboxError(reason, { code: "UNVERIFIED" });
}

function verifyCommand(target: Target, { options }: RunRequest): string {
  const words = ["sandbox", "image", "verify", specOf(target)];
  if (options.image) words.push("--image", shellQuote(options.image));
  if (options.runtime) words.push("--runtime", options.runtime);
  return words.join(" ");
}
