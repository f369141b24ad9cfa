import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { parse, stringify } from "smol-toml";
import * as z from "zod";
import { readTextIfPresent } from "../../common/files.ts";
import type { Env } from "../../common/paths.ts";
import {
  type ClientHost,
  type ClientSettings,
  type ClientSources,
  type PackageClient,
  urlsIn,
} from "./client.ts";

export const cargo: PackageClient = { sources, build: { usedBy: /\bcargo\b/, settings } };

const tables = z
  .record(z.string(), z.looseObject({ "replace-with": z.string().optional() }))
  .default({});
const fileSchema = z.object({
  source: tables,
  registries: tables,
  http: z.object({ proxy: z.string().optional(), cainfo: z.string().optional() }).default({}),
});

/** Reads Cargo's files. It prints neither its default index nor where downloads come from. */
async function sources({ env }: ClientHost): Promise<ClientSources> {
  const config = readTextIfPresent(join(cargoHome(env), "config.toml"));
  const configured = config?.match(/^\s*(registry|index)\s*=.*/gm) ?? [];
  return { urls: [...cachedIndexUrls(env), ...configured.flatMap(urlsIn)] };
}

/** The indexes that Cargo has used, each with the address that it sends downloads to. */
function cachedIndexUrls(env: Env): string[] {
  const folder = join(cargoHome(env), "registry", "index");
  if (!existsSync(folder)) return [];
  const indexes = readdirSync(folder, { withFileTypes: true }).filter((one) => one.isDirectory());
  return indexes.flatMap(({ name }) => {
    const config = readTextIfPresent(join(folder, name, "config.json")) ?? "";
    const downloads = /"dl"\s*:\s*"([^"{]+)/.exec(config)?.[1];
    if (!downloads) return [];
    return urlsIn(`https://${name.replace(/-[\da-f]+$/, "")} ${downloads}`);
  });
}

/** The host's mirror of the crate registry, with its token but not the one that publishes. */
async function settings({ env }: ClientHost): Promise<ClientSettings> {
  const { source, registries, http } = readCargoFile(env, "config.toml");
  const mirror = source["crates-io"]?.["replace-with"] ?? "";
  const tokenVariable = `CARGO_REGISTRIES_${mirror.toUpperCase().replaceAll("-", "_")}_TOKEN`;
  const shared: typeof registries = {};
  if (registries[mirror]) {
    const credentials = readCargoFile(env, "credentials.toml").registries[mirror];
    shared[mirror] = { ...registries[mirror], ...credentials };
  }
  return {
    env: {
      CARGO_HOME: "/machine/cargo",
      CARGO_HTTP_CAINFO: "/machine/ca.crt",
      CARGO_HTTP_PROXY: env.CARGO_HTTP_PROXY || http.proxy,
      CARGO_REGISTRY_GLOBAL_CREDENTIAL_PROVIDERS: "cargo:token",
      [tokenVariable]: env[tokenVariable],
    },
    files: { "cargo/config.toml": stringify({ source, registries: shared }) },
    bundles: [http.cainfo],
  };
}

function readCargoFile(env: Env, name: string): z.output<typeof fileSchema> {
  return fileSchema.parse(parse(readTextIfPresent(join(cargoHome(env), name)) ?? ""));
}

function cargoHome(env: Env): string {
  return env.CARGO_HOME || join(env.HOME || homedir(), ".cargo");
}
