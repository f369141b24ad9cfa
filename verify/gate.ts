import { SandboxError } from "../common/errors.ts";
import type { Progress } from "../common/progress.ts";
import type { StateFolder } from "../common/state-folder.ts";
import type { Abilities } from "../guard/types.ts";
import { loadEvidence, saveEvidence } from "./evidence.ts";
import { gates, needsAccount, throwIfCheckAborted, unverified } from "./outcome.ts";
import { CHECK_IDS, type CheckId, type ImageUnderTest, type Outcome } from "./types.ts";

/** Checks afresh, and stores the evidence. */
export async function verifyImage(
  subject: ImageUnderTest,
  state: StateFolder,
  progress: Progress,
  only: readonly CheckId[] = CHECK_IDS,
): Promise<Outcome> {
  throwIfCheckAborted(subject.signal);
  const { harness, version } = subject.target;
  const account = needsAccount(harness);
  if (account && !subject.live) return unverified(account);
  const { checkImage } = await import("./check.ts");
  const outcome = await progress.step(`Check ${harness.title} ${version}`, () =>
    checkImage(subject, { only }),
  );
  // A live check tries less than the mock does, so it can take the mock's place only to refuse an image.
  if (!subject.live || account || outcome.status === "failed")
    saveEvidence(state, subject, outcome);
  return outcome;
}

/** The stored outcome where it settles the `wanted` checks, or else a fresh one. */
export async function ensureChecked(
  subject: ImageUnderTest,
  state: StateFolder,
  progress: Progress,
  wanted: readonly CheckId[] = CHECK_IDS,
): Promise<Outcome> {
  throwIfCheckAborted(subject.signal);
  const stored = loadEvidence(state, subject);
  const complete = wanted.every((id) => stored?.checks.some((check) => check.id === id));
  if (stored?.status === "failed" || (stored?.status === "verified" && complete)) return stored;
  return verifyImage(subject, state, progress, wanted);
}

/**
 * Lets only a verified image through. `howToCheck` is the command that checks it again. It waits for the checks that
 * gate the run, and for those that say what the guard may do in it: `mask`, and with a person present `ask`.
 */
export async function passGate(
  subject: ImageUnderTest,
  state: StateFolder,
  progress: Progress,
  howToCheck: string,
  personPresent = false,
): Promise<Outcome> {
  const needed = (id: CheckId): boolean =>
    gates(subject.target.harness, id) || id === "mask" || (id === "ask" && personPresent);
  const outcome = await ensureChecked(subject, state, progress, CHECK_IDS.filter(needed));
  if (outcome.status === "verified") return outcome;
  const problem =
    outcome.status === "failed" ? "it failed the hook check" : "the hook check could not run";
  throw new SandboxError(`Refusing to run this image: ${problem}. ${outcome.reason}`, {
    fix: outcome.checks.length > 0 ? `See each check with: ${howToCheck}` : undefined,
    code: "UNVERIFIED",
  });
}

/** What the guard may rely on in this image. */
export function abilitiesOf(outcome: Outcome | undefined, personPresent: boolean): Abilities {
  const passed = (id: CheckId): boolean =>
    outcome?.checks.some((check) => check.id === id && check.status === "pass") ?? false;
  return { ask: personPresent && passed("ask"), mask: passed("mask") };
}
