import { messageOf, SandboxError } from "../common/errors.ts";
import type { Harness } from "../harnesses/types.ts";
import type { CheckId, Outcome } from "./types.ts";

const OPTIONAL: readonly CheckId[] = ["hook-killed", "ask", "mask", "interactive"];

/** Whether an image that fails this check is refused. */
export function isRequiredCheck({ hooks }: Harness, id: CheckId): boolean {
  if (id === "tamper") return hooks?.tier === "managed";
  return !OPTIONAL.includes(id);
}

/** The outcome of a check that could not run. */
export function unverified(reason: string): Outcome {
  return { status: "unverified", reason, tier: null, checks: [] };
}

/** Why the mock cannot check this agent, and what can. `undefined` when it can. */
export function needsAccount({ name, title, probes }: Harness): string | undefined {
  const needs = probes?.account?.needs;
  if (!needs || probes?.replay) return undefined;
  const fix = `Check it with: sandbox image verify ${name} --live`;
  return `${title} needs ${needs}, which our mock cannot stand in for. ${fix}`;
}

/** What went wrong, and how to go on. */
export function reasonOf(error: unknown): string {
  if (error instanceof SandboxError && error.fix) return `${error.message} ${error.fix}`;
  return messageOf(error);
}

/** Throws `ABORTED` if the caller has aborted the check. */
export function throwIfCheckAborted(signal: AbortSignal | undefined): void {
  if (!signal?.aborted) return;
  throw new SandboxError("The hook check was aborted.", { code: "ABORTED", cause: signal.reason });
}
