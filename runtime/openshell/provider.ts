import { debugLog } from "../../common/debug.ts";
import { runOpenShell, withFileForCli } from "./cli.ts";
import type { Gateway } from "./gateway.ts";

const debug = debugLog("openshell");

/** The variable that holds the key on the way to the gateway, and its placeholder inside. */
export const KEY_VARIABLE = "SANDBOX_MODEL_KEY";

/** A model's key, and the HTTP header that it is sent in. */
export interface ProviderKey {
  header: string;
  value: string;
}

/** Stores a key on the gateway. It travels in the CLI's environment, never in its arguments. */
export async function createProvider(
  gateway: Gateway,
  name: string,
  key: ProviderKey,
): Promise<void> {
  const profile = describeProfile(key.header);
  const env = { ...gateway.env, [KEY_VARIABLE]: key.value };
  const flags = ["--name", name, "--type", profile.id, "--credential", KEY_VARIABLE];
  const create = (): Promise<string> => runOpenShell(env, ["provider", "create", ...flags]);
  // Try without importing first: an import cuts the connections of every sandbox on the gateway.
  try {
    await create();
    return;
  } catch (error) {
    debug.dropped("create a provider before its profile is imported")(error);
  }
  try {
    await withFileForCli(gateway.env, profile, (file) =>
      runOpenShell(gateway.env, [...gateway.line.profileCommand, "import", "-f", file]),
    );
  } catch (refusal) {
    // Another run may have imported it a moment ago.
    const created = await create().catch(debug.dropped("create a provider"));
    if (created === undefined) throw refusal;
    return;
  }
  await create();
}

/**
 * Describes the provider profile for keys that go in `header`. OpenShell 0.1 puts a key only in the
 * header that its profile declares. A profile names no endpoint, because each run's policy does.
 * A gateway never updates a profile, so any change here needs a new id.
 */
export function describeProfile(header: string): { id: string; [field: string]: unknown } {
  const name = header.toLowerCase();
  return {
    id: `sandbox-model-v2-${name.replace(/[^a-z\d]+/g, "-")}`,
    display_name: `sandbox model key (${name})`,
    description:
      "The key of one sandbox run. That run's policy names the only endpoint that it is sent to.",
    category: "other",
    credentials: [
      {
        name: "key",
        description: "The model service's key",
        env_vars: [KEY_VARIABLE],
        required: true,
        auth_style: name === "authorization" ? "bearer" : "header",
        header_name: name,
      },
    ],
  };
}
