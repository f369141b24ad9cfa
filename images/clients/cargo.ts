import { homedir } from "node:os";
import { join } from "node:path";
import { parse, stringify } from "smol-toml";
import * as z from "zod";
import { readTextIfPresent } from "../../common/files.ts";
import type { Env } from "../../common/paths.ts";
import type { ClientSettings } from "./client.ts";

const tables = z
  .record(z.string(), z.looseObject({ "replace-with": z.string().optional() }))
  .default({});
const settingsSchema = z.object({
  source: tables,
  registries: tables,
  http: z.object({ proxy: z.string().optional(), cainfo: z.string().optional() }).default({}),
});

/** The host's mirror of the crate registry, with its token. The token that publishes crates stays behind. */
export function cargoSettings(env: Env): ClientSettings {
  const home = env.CARGO_HOME || join(env.HOME || homedir(), ".cargo");
  const read = (name: string): z.output<typeof settingsSchema> =>
    settingsSchema.parse(parse(readTextIfPresent(join(home, name)) ?? ""));
  const { source, registries, http } = read("config.toml");
  const mirror = source["crates-io"]?.["replace-with"] ?? "";
  const variable = `CARGO_REGISTRIES_${mirror.toUpperCase().replaceAll("-", "_")}_TOKEN`;
  const registry = registries[mirror] && {
    ...registries[mirror],
    ...read("credentials.toml").registries[mirror],
  };
  return {
    env: {
      CARGO_HOME: "/machine/cargo",
      CARGO_HTTP_CAINFO: "/machine/ca.crt",
      CARGO_HTTP_PROXY: env.CARGO_HTTP_PROXY || http.proxy,
      CARGO_REGISTRY_GLOBAL_CREDENTIAL_PROVIDERS: "cargo:token",
      [variable]: env[variable],
    },
    files: {
      "cargo/config.toml": stringify({
        source,
        registries: registry ? { [mirror]: registry } : {},
      }),
    },
    bundles: [http.cainfo],
  };
}
