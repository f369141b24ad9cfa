import * as z from "zod";

/** From the mildest to the gravest. */
export const SEVERITIES = ["LOW", "MEDIUM", "HIGH", "CRITICAL"] as const;
export type Severity = (typeof SEVERITIES)[number];

/** How the guard treats one harness. */
export interface Posture {
  enabled: boolean;
  /** `observe` records what a rule would stop, and lets it run. */
  mode: "action" | "observe";
  /** What an error while judging means. A hook that cannot reach the guard always blocks. */
  hook_fail_mode: "closed" | "open";
  /** Whether, and from which severity, a person is asked. */
  hilt: { enabled: boolean; min_severity: Severity };
  /** Shown to the agent before a rule's reason. Empty: the reason alone. */
  block_message: string;
  /** A folder of rule files. Empty: none. */
  rule_pack_dir: string;
  disabled_rules: string[];
}

export const DEFAULT_POSTURE: Posture = {
  enabled: true,
  mode: "action",
  hook_fail_mode: "closed",
  hilt: { enabled: true, min_severity: "HIGH" },
  block_message: "",
  rule_pack_dir: "",
  disabled_rules: [],
};

const fields = {
  enabled: z.boolean().optional(),
  mode: z.enum(["action", "observe"]).optional(),
  hook_fail_mode: z.enum(["closed", "open"]).optional(),
  hilt: z
    .strictObject({ enabled: z.boolean().optional(), min_severity: z.enum(SEVERITIES).optional() })
    .optional(),
  block_message: z.string().max(2000).optional(),
  rule_pack_dir: z.string().optional(),
  disabled_rules: z.array(z.string()).optional(),
};

/** The `guardrail:` section of the configuration. `postureOf` fills in what is unset. */
export const guardrailSchema = z
  .strictObject({ ...fields, connectors: z.record(z.string(), z.strictObject(fields)).default({}) })
  .prefault({});

export type Guardrail = z.output<typeof guardrailSchema>;

/**
 * One harness's posture: its own settings, else the global ones, else the defaults. With no name,
 * it gives the global posture.
 */
export function postureOf(
  guardrail: Guardrail,
  harness = "",
  aliases: readonly string[] = [],
): Posture {
  const { connectors, ...global } = guardrail;
  const overrides = connectorKeys(guardrail, [harness, ...aliases]).map((key) => connectors[key]);
  const layers = [DEFAULT_POSTURE, global, ...overrides];
  return Object.assign({}, ...layers, {
    hilt: Object.assign({}, ...layers.map((layer) => layer?.hilt)),
  });
}

/** The keys under `connectors` that stand for one of these names, as the user spelt them. */
export function connectorKeys(guardrail: Guardrail, names: readonly string[]): string[] {
  const wanted = names.map((name) => name.toLowerCase());
  return Object.keys(guardrail.connectors).filter((key) => wanted.includes(key.toLowerCase()));
}

/** A number that is higher for a graver severity. */
export function severityRank(severity: Severity): number {
  return SEVERITIES.indexOf(severity);
}
