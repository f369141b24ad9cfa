import { codex } from "../../harnesses/codex/harness.ts";
import type { Outcome } from "../../verify/types.ts";

export const TARGET = { harness: codex, version: codex.pin };
export const KEY = {
  imageId: `sha256:${"a".repeat(64)}`,
  target: TARGET,
  backend: { name: "docker" as const, identity: "unix:///one.sock" },
};

const HELD = {
  label: "denied",
  sent: "Bash touch x",
  events: ["PreToolUse"],
  verdict: "block",
  effect: false,
};

export function outcome(statuses: Record<string, string>, rest: Partial<Outcome> = {}): Outcome {
  const checks = Object.entries(statuses).map(([id, status]) => ({
    id,
    status,
    detail: `${id} seen`,
    calls: [HELD],
  }));
  return { status: "verified", tier: "managed", checks, ...rest } as Outcome;
}
