import { messageOf, type SandboxError, usageError } from "../common/errors.ts";
import type { Guardrail } from "../guard/posture.ts";
import { findHarness } from "../harnesses/registry.ts";
import type { Context } from "./context.ts";

/** The harness's name and aliases that `--connector` stands for. Empty without the flag. */
export function connectorNames({ harnesses }: Context, connector: string | undefined): string[] {
  if (connector === undefined) return [];
  const { name, aliases = [] } = findHarness(connector.replace(/@.*/, ""), harnesses);
  return [name, ...aliases];
}

/** A misspelt harness under `connectors` would leave the real one without its posture. */
export function checkConnectors({ harnesses, paths }: Context, { connectors }: Guardrail): void {
  for (const key of Object.keys(connectors)) {
    try {
      findHarness(key, harnesses);
    } catch (error) {
      throw usageError(
        `${paths.configFile}: guardrail.connectors: ${messageOf(error)}`,
        (error as SandboxError).fix,
      );
    }
  }
}
