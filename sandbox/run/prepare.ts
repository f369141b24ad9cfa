import { EXIT, SandboxError } from "../../common/errors.ts";
import { once } from "../../common/once.ts";
import { shellQuote } from "../../common/text.ts";
import type { Context } from "../../config/context.ts";
import type { Target } from "../../harnesses/types.ts";
import { passGate } from "../../verify/gate.ts";
import { needsAccount } from "../../verify/outcome.ts";
import type { Outcome } from "../../verify/types.ts";
import { openPlatform, type Platform } from "../backends/registry.ts";
import { currentImage, openWorkshop } from "../images/builder.ts";
import { resolveTarget, specOf } from "../targets.ts";
import { type AccountAccess, accountAccess } from "./account.ts";
import { chooseModelAccess, type ModelAccess } from "./model-access.ts";
import type { RunRequest } from "./request.ts";

/** A request that has passed the gate. */
export interface Admission extends RunRequest, ModelAccess {
  target: Target;
  platform: Platform;
  /** The run starts this ID, never a tag. */
  imageId: string;
  /** Absent for `shell`. */
  evidence?: Outcome;
  account: AccountAccess;
}

/** Builds a missing image, checks an unchecked one, and refuses one that is not verified. */
export async function admit(context: Context, request: RunRequest): Promise<Admission> {
  const { options } = request;
  const target = await resolveTarget(context, request.harness);
  const platform = await openPlatform(context, options);
  const { runtime, progress } = platform;
  const { harness } = target;
  const uncheckable = needsAccount(harness);
  // A new image of it could not pass the gate, so none is downloaded.
  if (uncheckable && !options.image && !(await currentImage(await openWorkshop(context), target))) {
    throw new SandboxError(uncheckable, { exitCode: EXIT.unverified });
  }
  const access = once(() => ({
    ...chooseModelAccess(context, harness, options),
    account: accountAccess(harness, context.env, options.mock),
  }));
  // A missing key is told before a long build. An image that the user names is judged first, key or no key.
  if (!options.image) access();
  const imageId = (await platform.imageFor(target)).id;
  const flags = [
    options.image && ` --image ${shellQuote(options.image)}`,
    options.runtime && ` --runtime ${runtime.name}`,
  ];
  const howToCheck = `sandbox image verify ${specOf(target)}${flags.filter(Boolean).join("")}`;
  const subject = { imageId, target, runtime, hostEnv: context.env };
  const personPresent = request.job.terminal !== undefined;
  const evidence =
    harness.probes &&
    (await passGate(subject, context.paths.stateDir, progress, howToCheck, personPresent));
  return { ...request, target, platform, imageId, evidence, ...access() };
}
