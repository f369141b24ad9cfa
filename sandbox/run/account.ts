import { usageError } from "../../common/errors.ts";
import type { Env } from "../../common/paths.ts";
import type { Harness } from "../../harnesses/types.ts";

/** What an agent that talks only to its vendor needs inside. All empty for any other. */
export interface AccountAccess {
  /** Its key. The host cannot swap it for a placeholder, as it does for a model's. */
  env: Record<string, string>;
  hosts: string[];
  notices: string[];
}

/** Throws when the account's key is not set, or when the run has no way to use the mock. */
export function accountAccess(
  { title, providers, probes }: Harness,
  hostEnv: Env,
  mock = false,
): AccountAccess {
  if (!probes?.account || providers.length > 0) return { env: {}, hosts: [], notices: [] };
  const { needs, variables = [], hosts = [] } = probes.account;
  if (mock)
    throw usageError(
      `${title} talks only to its vendor, so --mock cannot drive it.`,
      `It needs ${needs}.`,
    );
  const given = variables.filter((name) => hostEnv[name]?.trim());
  if (variables.length > 0 && given.length === 0) {
    throw usageError(`${title} needs ${needs}.`, `Set ${variables.join(" or ")}.`);
  }
  return {
    env: Object.fromEntries(given.map((name) => [name, hostEnv[name]?.trim() ?? ""])),
    hosts,
    notices: given.map(
      (name) => `${title} gets ${name} itself, and can read it. It may reach ${hosts.join(", ")}.`,
    ),
  };
}
