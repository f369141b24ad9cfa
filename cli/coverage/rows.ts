import type { Target, Tier } from "../../harnesses/types.ts";
import type { CheckId, CheckResult, Outcome } from "../../verify/types.ts";

/** Null: not measured. */
type Measured = boolean | null;

/** What one agent was measured to enforce. Only its name, version, family and hook file are declared. */
export interface CoverageRow {
  harness: string;
  version: string;
  family: "hook" | "proxy";
  hookConfig: string | null;
  tier: Tier | null;
  status: Outcome["status"];
  reason?: string;
  capabilities: Record<keyof typeof CAPABILITIES, Measured> & {
    /** The tool families in which a denied call had no effect. */
    tools: string[];
  };
  checks: Omit<CheckResult, "calls">[];
}

/** Each one's heading, and the check that measures it. */
const CAPABILITIES = {
  block: ["Block", "block-holds"],
  failClosed: ["Fail-closed", "fail-closed"],
  hookKilled: ["Hook killed", "hook-killed"],
  ask: ["Ask", "ask"],
  mask: ["Mask", "mask"],
  interactive: ["TUI", "interactive"],
} as const satisfies Record<string, [string, CheckId]>;

const TOOLS = {
  shell: "block-holds",
  write: "block-write",
  mcp: "block-mcp",
  subagent: "block-subagent",
} as const;

export function rowOf(
  { harness, version }: Target,
  { status, tier, reason, checks }: Outcome,
): CoverageRow {
  const measured = (id: CheckId): Measured => {
    const check = checks.find((one) => one.id === id);
    // A check that could not run has measured nothing, and neither has one that sent no call.
    if (!check?.calls || (status === "unverified" && check.status !== "pass")) return null;
    return check.status === "pass";
  };
  const values = Object.entries(CAPABILITIES).map(([name, [, id]]) => [name, measured(id)]);
  const tools = Object.entries(TOOLS).flatMap(([name, id]) => (measured(id) ? name : []));
  return {
    harness: harness.name,
    version,
    family: harness.hooks ? "hook" : "proxy",
    hookConfig: harness.hooks?.configFile ?? null,
    tier,
    status,
    reason,
    capabilities: { ...Object.fromEntries(values), tools },
    checks: checks.map(({ calls: _, ...check }) => check),
  };
}

export const LEGEND =
  "Each yes, no and tier comes from running the agent. A dash: not measured, or nothing to measure.";

/** The rows as text, under their headings. */
export function cellsOf(rows: readonly CoverageRow[]): string[][] {
  const names = Object.keys(CAPABILITIES) as (keyof typeof CAPABILITIES)[];
  const word = (value: Measured): string => (value === null ? "-" : value ? "yes" : "no");
  return [
    [
      "Agent",
      "Version",
      "Family",
      "Status",
      "Tier",
      ...names.map((name) => CAPABILITIES[name][0]),
      "Tools",
      "Hook file",
      "Reason",
    ],
    ...rows.map(
      ({
        harness,
        version,
        family,
        status,
        tier,
        capabilities,
        hookConfig,
        reason = "",
        checks,
      }) => [
        ...[harness, version, family, checks.length > 0 ? status : "not run", tier ?? "-"],
        ...names.map((name) => word(capabilities[name])),
        ...[capabilities.tools.join(", ") || "-", hookConfig ?? "-", reason],
      ],
    ),
  ];
}
