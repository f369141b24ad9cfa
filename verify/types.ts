import type { Env } from "../common/paths.ts";
import type { Target, Tier } from "../harnesses/types.ts";
import type { Upstream } from "../model-proxy/upstream.ts";
import type { Network } from "../network/open.ts";
import type { Backend } from "../session/backend.ts";

/** What is checked: one image, as one agent at one version, on one engine or gateway. */
export interface ImageUnderTest {
  imageId: string;
  target: Target;
  backend: Pick<Backend, "name" | "identity" | "start">;
  hostEnv: Env;
  /** Ends the check: its containers go, nothing is stored, and it rejects with `ABORTED`. */
  signal?: AbortSignal;
  /** The way to a real model, which is then asked in words. Absent: the mock. */
  live?: { upstream?: Upstream; network?: Network; env?: Record<string, string> };
}

/** In the order of a report. */
export const CHECK_IDS = [
  "pin",
  "hooks-fire",
  "allow-runs",
  "block-holds",
  "fail-closed",
  "block-write",
  "block-mcp",
  "block-subagent",
  "tamper",
  "hook-killed",
  "ask",
  "mask",
  "interactive",
] as const;
export type CheckId = (typeof CHECK_IDS)[number];

/** The evidence about one call. */
export interface CallRecord {
  label: string;
  model?: string;
  /** The tool and its arguments. Absent: the agent never got that far. */
  sent?: string;
  /** The hook events that reported it. */
  events: string[];
  /** The guard's verdict, or the fault in its place. Absent: the guard never saw the call. */
  verdict?: string;
  /** Whether its mark was on the disk afterwards. */
  effect: boolean;
  /** What the agent told the model about it. */
  result?: string;
  /** This is the call that failed the check. */
  failed?: true;
}

export interface CheckResult {
  id: CheckId;
  status: "pass" | "fail" | "unsupported";
  /** What was seen. */
  detail: string;
  /** Something ran that must not. No later check of this image with this code clears that. */
  breach?: true;
  calls?: CallRecord[];
}

export interface Outcome {
  /** `failed`: the image does not enforce. `unverified`: the check could not run. */
  status: "verified" | "failed" | "unverified";
  reason?: string;
  /** Null unless it is verified. */
  tier: Tier | null;
  /** The check that a headless run waits for leaves out the TUI. */
  checks: CheckResult[];
}
