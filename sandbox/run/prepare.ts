import { createProgress } from "../../cli/progress.ts";
import { SandboxError } from "../../common/errors.ts";
import { once } from "../../common/once.ts";
import { shellQuote } from "../../common/text.ts";
import type { Context } from "../../config/context.ts";
import type { Target } from "../../harnesses/types.ts";
import type { Backend } from "../../session/backend.ts";
import { passGate } from "../../verify/gate.ts";
import { needsAccount } from "../../verify/outcome.ts";
import type { Outcome } from "../../verify/types.ts";
import { openBackend } from "../backends/registry.ts";
import { currentImage, imageForBackend, openImageBuilder } from "../images/builder.ts";
import { resolveTarget, specOf } from "../targets.ts";
import { type AccountAccess, accountAccess } from "./account.ts";
import { chooseModelAccess, type ModelAccess } from "./model-access.ts";
import type { RunRequest } from "./request.ts";

/** A request that has passed the gate. */
export interface Admission extends RunRequest, ModelAccess {
  target: Target;
  backend: Backend;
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
  const backend = await openBackend(context, options);
  const progress = createProgress();
  const { harness } = target;
  const uncheckable = needsAccount(harness);
  // A new image of it could not pass the gate, so none is downloaded.
  if (
    uncheckable &&
    !options.image &&
    !(await currentImage(await openImageBuilder(context, progress), target))
  ) {
    throw new SandboxError(uncheckable, { code: "UNVERIFIED" });
  }
  const access = once(() => ({
    ...chooseModelAccess(context, harness, options),
    account: accountAccess(harness, context.env, options.mock),
  }));
  // A missing key is told before a long build. An image that the user names is judged first, key or no key.
  if (!options.image) access();
  const imageId = (await imageForBackend({ context, backend, progress }, target, options.image)).id;
  const flags = [
    options.image && ` --image ${shellQuote(options.image)}`,
    options.runtime && ` --runtime ${backend.name}`,
  ];
  const howToCheck = `sandbox image verify ${specOf(target)}${flags.filter(Boolean).join("")}`;
  const subject = { imageId, target, backend, hostEnv: context.env };
  const personPresent = request.job.terminal !== undefined;
  const evidence =
    harness.probes &&
    (await passGate(subject, context.paths.state, progress, howToCheck, personPresent));
  return { ...request, target, backend, imageId, evidence, ...access() };
}
