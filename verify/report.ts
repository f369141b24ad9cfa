import type { Harness, Target } from "../harnesses/types.ts";
import type { Image } from "../images/store.ts";
import { needsAccount, unverified } from "./outcome.ts";
import type { CheckResult, Outcome } from "./types.ts";

/** What `image build`, `verify` and `list` say about one image. */
export interface ImageReport extends Outcome {
  harness: string;
  version: string;
  /** Null, like `imageId`, when there is no image. */
  image: string | null;
  imageId: string | null;
  sizeBytes: number;
  hookConfig: string | null;
}

/** The report on an image. With no outcome, it is unverified. */
export function reportOn(
  { harness, version }: Target,
  image: Image | undefined,
  outcome?: Outcome,
): ImageReport {
  return {
    harness: harness.name,
    version,
    image: image?.reference ?? null,
    imageId: image?.id ?? null,
    sizeBytes: image?.sizeBytes ?? 0,
    hookConfig: harness.hooks?.configFile ?? null,
    ...(outcome ?? unverified(whyUnchecked(harness))),
  };
}

/** Explains a failed check: the call, what the hooks and the guard saw, and what the call did. */
export function explainFailure({ calls = [] }: CheckResult): string[] {
  const call = calls.find(({ failed }) => failed);
  if (!call?.sent) return [];
  const lines = [
    `call:    ${call.sent}`,
    `hooks:   ${call.events.join(", ") || "none reported it"}`,
    `guard:   ${call.verdict ?? "never saw it"}`,
    `effect:  ${call.effect ? "it left its mark" : "none"}`,
  ];
  if (call.result) lines.push(`result:  ${call.result}`);
  return lines;
}

function whyUnchecked(harness: Harness): string {
  if (!harness.probes) return "It has no agent to check.";
  return needsAccount(harness) ?? "It has not been checked.";
}
