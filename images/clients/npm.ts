import { readTextIfPresent } from "../../common/files.ts";
import type { Env } from "../../common/paths.ts";
import {
  type ClientHost,
  type ClientSettings,
  type ClientSources,
  type PackageClient,
  urlsIn,
} from "./client.ts";

export const npm: PackageClient = { sources, build: { usedBy: /\bnpm\b/, settings } };

const REGISTRY_KEY = /^(@[\w.-]+:)?registry$/;
const CONNECTION_KEY = /^(proxy|https-proxy|noproxy|strict-ssl)$/;
const FILE_KEY = /^(cafile|globalconfig|userconfig)$/;
const CREDENTIAL_LINE = /^(\/\/\S+?):(_authToken|_auth|username|_password)\s*=/;

interface NpmConfig {
  /** The settings that matter here and are not empty. npm has masked any password in them. */
  values: Map<string, string>;
  usesDefaultRegistry: boolean;
}

async function sources(host: ClientHost): Promise<ClientSources> {
  const { values, usesDefaultRegistry } = await askConfig(host);
  const urls: string[] = [];
  const env: Record<string, string> = {};
  for (const [key, value] of values) {
    const [url] = urlsIn(value);
    if (!REGISTRY_KEY.test(key) || !url) continue;
    urls.push(url);
    // npm's default is not passed on, because a variable would beat the project's own .npmrc.
    if (key !== "registry" || !usesDefaultRegistry) env[`npm_config_${key}`] = url;
  }
  return { urls, env, trust: { npm_config_cafile: values.get("cafile") ?? "" } };
}

/** The host's npm registries and proxy, with the credentials of those registries alone. */
async function settings(host: ClientHost): Promise<ClientSettings> {
  const { values } = await askConfig(host);
  const written = readWrittenSettings(values, host.env);
  const npmrc: string[] = [];
  const registries: string[] = [];
  for (const [key, value] of values) {
    if (FILE_KEY.test(key)) continue;
    if (REGISTRY_KEY.test(key)) registries.push(`${value}/`.replace(/^https?:/, ""));
    if (!value.includes("***")) npmrc.push(`${key}=${value}`);
    else npmrc.push(...written.filter((line) => line.split("=")[0]?.trim() === key));
  }
  npmrc.push(...written.filter((line) => isCredentialFor(registries, line)));
  return {
    env: { npm_config_userconfig: "/machine/npmrc", npm_config_cafile: "/machine/ca.crt" },
    files: { npmrc: `${npmrc.join("\n")}\n` },
    bundles: [values.get("cafile")],
  };
}

/** npm prints `KEY = JSON` for each setting, after a semicolon if another overrides it. */
async function askConfig(host: ClientHost): Promise<NpmConfig> {
  const listing = await host.ask("npm", "config", "list", "--long", "--global");
  const values = new Map<string, string>();
  for (const [, key = "", json = ""] of listing.matchAll(/^(\S+) = (".*"|\[.*\]|true|false)$/gm)) {
    if (![REGISTRY_KEY, CONNECTION_KEY, FILE_KEY].some((pattern) => pattern.test(key))) continue;
    const value = String(JSON.parse(json));
    if (value) values.set(key, value);
  }
  return { values, usesDefaultRegistry: !/^; registry = /m.test(listing) };
}

/** The lines of npm's files, and its variables in the same form. npm prints no credential. */
function readWrittenSettings(values: NpmConfig["values"], env: Env): string[] {
  const lines = ["globalconfig", "userconfig"]
    .flatMap((key) => values.get(key) ?? [])
    .flatMap((file) => readTextIfPresent(file)?.split(/\r?\n/) ?? [])
    .map((line) => line.trim().replace(/\$\{(\w+)\??\}/g, (_, name: string) => env[name] ?? ""));
  const variables = Object.entries(env).flatMap(
    ([name, value]) => /^npm_config_(.*)/i.exec(`${name}=${value}`)?.[1] ?? [],
  );
  return [...lines, ...variables];
}

function isCredentialFor(registries: string[], line: string): boolean {
  const prefix = CREDENTIAL_LINE.exec(line)?.[1];
  if (!prefix) return false;
  return registries.some((registry) => registry.startsWith(prefix.replace(/\/?$/, "/")));
}
