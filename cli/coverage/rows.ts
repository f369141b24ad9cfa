import type { Target, Tier } from "../../harnesses/types.ts";
import type { CheckId, CheckResult, Outcome } from "../../verify/types.ts";

/** Null: not measured. */
type Measured = boolean | null;

/** What one agent enforces. All is measured but its name, version, family and hook file. */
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
    // A check that sent no call has measured nothing, and neither has one that could not run.
    if (!check?.calls) return null;
    if (check.status === "pass") return true;
    return status === "unverified" ? null : false;
  };
  const values = Object.entries(CAPABILITIES).map(([name, [, id]]) => [name, measured(id)]);
  const tools = Object.entries(TOOLS)
    .filter(([, id]) => measured(id))
    .map(([name]) => name);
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
  const capabilities = Object.values(CAPABILITIES).map(([heading]) => heading);
  const headings = ["Agent", "Version", "Family", "Status", "Tier", ...capabilities];
  return [[...headings, "Tools", "Hook file", "Reason"], ...rows.map(rowCells)];
}

function rowCells(row: CoverageRow): string[] {
  const names = Object.keys(CAPABILITIES) as (keyof typeof CAPABILITIES)[];
  return [
    row.harness,
    row.version,
    row.family,
    row.checks.length > 0 ? row.status : "not run",
    row.tier ?? "-",
    ...names.map((name) => yesOrNo(row.capabilities[name])),
    row.capabilities.tools.join(", ") || "-",
    row.hookConfig ?? "-",
    row.reason ?? "",
  ];
}

function yesOrNo(value: Measured): string {
  if (value === null) return "-";
  return value ? "yes" : "no";
}
