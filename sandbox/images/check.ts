import { debugLog } from "../../common/debug.ts";
import { withScope } from "../../common/scope.ts";
import type { Context } from "../../config/context.ts";
import type { Target } from "../../harnesses/types.ts";
import { tagImage, withDiskSize } from "../../images/store.ts";
import { removeOrphans } from "../../runtime/docker/orphans.ts";
import type { RuntimeName } from "../../runtime/types.ts";
import type { Backend } from "../../session/backend.ts";
import { loadEvidence } from "../../verify/evidence.ts";
import { ensureChecked, verifyImage } from "../../verify/gate.ts";
import { needsAccount, reasonOf, unverified } from "../../verify/outcome.ts";
import { type ImageReport, reportOn } from "../../verify/report.ts";
import type { Outcome } from "../../verify/types.ts";
import { openBackend } from "../backends/registry.ts";
import { specOf } from "../targets.ts";
import {
  buildUntagged,
  currentImage,
  type ImageBuilder,
  type ImageSource,
  imageForBackend,
  obtainImage,
  plansFor,
} from "./builder.ts";

const debug = debugLog("images");

/** Builds an image if need be. With a `backend`, checks it there unless evidence is stored. */
export async function buildAndCheck(
  usualBuilder: ImageBuilder,
  target: Target,
  { backend, force = false }: { backend?: Backend; force?: boolean },
): Promise<ImageReport> {
  // With two engines on the machine, the image belongs on the one that will run it.
  const builder = backend ? { ...usualBuilder, engine: await backend.engine() } : usualBuilder;
  const { context, engine, progress, signal } = builder;
  const previous = await currentImage(builder, target);
  // It could not pass the check, so nothing is downloaded for it.
  if (backend && needsAccount(target.harness) && !previous) return reportOn(target, undefined);
  const image = force
    ? await buildUntagged(builder, target, true)
    : (previous ?? (await obtainImage(builder, target)));

  let outcome: Outcome | undefined;
  if (backend && target.harness.probes) {
    const subject = { imageId: image.id, target, backend, hostEnv: context.env, signal };
    outcome = await ensureChecked(subject, context.paths.state, progress);
    // A forced build takes the place of the last image only if it passes.
    if (force && previous && outcome.status !== "verified") {
      return reportOn(target, { ...image, reference: image.id }, outcome);
    }
  } else if (target.harness.probes) {
    const findEvidence = await openEvidence(context);
    outcome = findEvidence(image.id, target);
  }
  if (force) await tagImage(engine, image.id, image.reference);
  return reportOn(target, await withDiskSize(engine, image), outcome);
}

export interface FreshCheck extends ImageSource {
  /** Check this image as the harness, in place of the current one. */
  image?: string;
  /** Ask a real model, on the user's account. */
  live?: boolean;
  /** Takes what a live check has to tell the user. */
  notify(line: string): void;
}

/** Runs the hook check whatever evidence is stored. A missing image is built first. */
export async function checkAfresh(check: FreshCheck, target: Target): Promise<ImageReport> {
  const { context, backend, progress, signal } = check;
  if (needsAccount(target.harness) && !check.live) return reportOn(target, undefined);
  return withScope(async (defer) => {
    const live = check.live
      ? await (await import("./live.ts")).openLiveModel(check, target.harness, defer)
      : undefined;
    const image = await imageForBackend(check, target, check.image);
    const subject = { imageId: image.id, target, backend, hostEnv: context.env, live, signal };
    const outcome = await verifyImage(subject, context.paths.state, progress);
    const isLocal = image.sizeBytes > 0;
    const sized = isLocal ? await withDiskSize(await backend.engine(), image) : image;
    return reportOn(target, sized, outcome);
  });
}

/** The backend for checking local images. It removes the containers that killed checks left. */
export async function openCheckBackend(context: Context, runtime?: RuntimeName): Promise<Backend> {
  const backend = await openBackend(context, { runtime });
  await removeOrphans(await backend.engine());
  return backend;
}

export type FindEvidence = (imageId: string, target: Target) => Outcome | undefined;

/** Looks up stored evidence for the chosen backend. One that does not answer has none. */
export async function openEvidence(context: Context, runtime?: RuntimeName): Promise<FindEvidence> {
  const backend = await openBackend(context, { runtime }).catch(debug.dropped("open the backend"));
  return (imageId, target) =>
    backend && loadEvidence(context.paths.state, { imageId, target, backend });
}

/** What is known of a target's current image with no new check, or else why nothing is. */
export async function storedOutcome(
  builder: ImageBuilder | undefined,
  findEvidence: FindEvidence,
  target: Target,
): Promise<Outcome> {
  const image = builder && (await currentImage(builder, target));
  const evidence = image && findEvidence(image.id, target);
  if (evidence) return evidence;
  const accountNeeded = needsAccount(target.harness);
  if (accountNeeded) return unverified(accountNeeded);
  const problem = builder && (await plansFor(builder, target)).problem;
  if (problem) return unverified(reasonOf(problem));
  return unverified(`Not checked here. Run: sandbox image build ${specOf(target)}`);
}
