import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { openshell } from "./cli.ts";
import type { Gateway } from "./gateway.ts";

/** Holds the key on the way to the gateway, and its placeholder inside. */
export const KEY_VARIABLE = "SANDBOX_MODEL_KEY";

/** It names no endpoint, so one profile serves every model service: each run's policy binds the key to its own. */
export const PROFILE = {
  id: "sandbox-model-v1",
  display_name: "sandbox model key",
  description:
    "The key of one sandbox run. That run's policy names the only endpoint that it is sent to.",
  category: "other",
  credentials: [
    {
      name: "key",
      description: "The model service's key",
      env_vars: [KEY_VARIABLE],
      required: true,
    },
  ],
};

/** Stores a key on the gateway. It travels in the CLI's environment, never in its arguments. */
export async function createProvider(
  gateway: Gateway,
  name: string,
  key: string,
  folder: string,
): Promise<void> {
  const args = [
    "provider",
    "create",
    "--name",
    name,
    "--type",
    PROFILE.id,
    "--credential",
    KEY_VARIABLE,
  ];
  const create = (): Promise<string> => openshell({ ...gateway.env, [KEY_VARIABLE]: key }, args);
  // An import cuts the open connections of every sandbox on the gateway, so it happens only when it must.
  await create().catch(async () => {
    const file = join(folder, "profile.yaml");
    writeFileSync(file, JSON.stringify(PROFILE));
    const importing = openshell(gateway.env, [...gateway.dialect.profile, "import", "-f", file]);
    // Another run may have imported it a moment ago.
    await importing.then(create, (refusal: unknown) =>
      create().catch(() => Promise.reject(refusal)),
    );
  });
}
