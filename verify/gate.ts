import { SandboxError } from "../common/errors.ts";
import type { Progress } from "../common/progress.ts";
import type { StateFolder } from "../common/state-folder.ts";
import type { Abilities } from "../guard/types.ts";
import { loadEvidence, saveEvidence, saveFailuresOnly } from "./evidence.ts";
import { isRequiredCheck, needsAccount, throwIfCheckAborted, unverified } from "./outcome.ts";
import { CHECK_IDS, type CheckId, type ImageUnderTest, type Outcome } from "./types.ts";

/** Checks afresh and stores the evidence. A breach that an earlier check saw still counts. */
export async function verifyImage(
  image: ImageUnderTest,
  state: StateFolder,
  progress: Progress,
  only: readonly CheckId[] = CHECK_IDS,
): Promise<Outcome> {
  throwIfCheckAborted(image.signal);
  const { harness, version } = image.target;
  const accountNeeded = needsAccount(harness);
  if (accountNeeded && !image.live) return unverified(accountNeeded);
  const { checkImage } = await import("./check.ts");
  const outcome = await progress.step(`Check ${harness.title} ${version}`, () =>
    checkImage(image, { only }),
  );
  // A live check tries less than the mock does, so where the mock can check, it can only refuse.
  if (image.live && !accountNeeded) return saveFailuresOnly(state, image, outcome);
  return saveEvidence(state, image, outcome);
}

/** The stored outcome where it settles the `wanted` checks, or else a fresh one. */
export async function ensureChecked(
  image: ImageUnderTest,
  state: StateFolder,
  progress: Progress,
  wanted: readonly CheckId[] = CHECK_IDS,
): Promise<Outcome> {
  throwIfCheckAborted(image.signal);
  const stored = loadEvidence(state, image);
  if (stored?.status === "failed") return stored;
  const isComplete = wanted.every((id) => stored?.checks.some((check) => check.id === id));
  if (stored?.status === "verified" && isComplete) return stored;
  return verifyImage(image, state, progress, wanted);
}

/**
 * Throws `UNVERIFIED` unless the image is verified. It waits for the required checks, and for those
 * that say what the guard may do in the run: `mask`, and with a person present those for `ask`.
 * `howToCheck` is the command that checks the image again.
 */
export async function passGate(
  image: ImageUnderTest,
  state: StateFolder,
  progress: Progress,
  howToCheck: string,
  personPresent = false,
): Promise<Outcome> {
  const abilities: CheckId[] = personPresent ? ["mask", "ask", "hook-killed"] : ["mask"];
  const needed = CHECK_IDS.filter(
    (id) => isRequiredCheck(image.target.harness, id) || abilities.includes(id),
  );
  const outcome = await ensureChecked(image, state, progress, needed);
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
  const checks = outcome?.checks ?? [];
  const passed = checks.filter(({ status }) => status === "pass").map(({ id }) => id);
  // An agent that runs a call whose hook was killed would also run one that needed a question.
  const runsWithoutHook = checks.some(
    ({ id, status }) => id === "hook-killed" && status === "fail",
  );
  const canAsk = passed.includes("ask") && !runsWithoutHook;
  return { ask: personPresent && canAsk, mask: passed.includes("mask") };
}
