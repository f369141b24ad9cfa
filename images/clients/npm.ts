import * as z from "zod";
import { readTextIfPresent } from "../../common/files.ts";
import type { Env } from "../../common/paths.ts";
import { ask, type ClientSettings } from "./client.ts";

const SHARED = /^((@[\w.-]+:)?registry|proxy|https-proxy|noproxy|strict-ssl)$/;

/** The host's npm registries and proxy, with the credentials of those registries alone. */
export async function npmSettings(env: Env): Promise<ClientSettings> {
  const listing = await ask(env, "npm", "config", "list", "--json", "--global");
  const config = z.record(z.string(), z.unknown()).parse(JSON.parse(listing || "{}"));
  const settings = Object.entries(config).filter(
    ([key, value]) => SHARED.test(key) && String(value ?? "") !== "",
  );
  const registries = settings.flatMap(([key, url]) =>
    key.endsWith("registry") ? `${url}/`.replace(/^https?:/, "") : [],
  );
  // npm prints no credential, so they are read from where it says that its settings are.
  const lines = [config.globalconfig, config.userconfig]
    .flatMap((file) => (typeof file === "string" && readTextIfPresent(file)?.split(/\r?\n/)) || [])
    .map((line) => line.trim().replace(/\$\{(\w+)\??\}/g, (_, name: string) => env[name] ?? ""));
  const variables = Object.entries(env).flatMap(
    ([name, value]) => /^npm_config_(.*)/i.exec(`${name}=${value}`)?.[1] ?? [],
  );
  const credentials = [...lines, ...variables].filter((line) => {
    const prefix = /^(\/\/\S+?):(_authToken|_auth|username|_password)\s*=/.exec(line)?.[1];
    return (
      prefix && registries.some((registry) => registry.startsWith(prefix.replace(/\/?$/, "/")))
    );
  });
  const npmrc = [...settings.map(([key, value]) => `${key}=${value}`), ...credentials];
  return {
    env: { npm_config_userconfig: "/machine/npmrc", npm_config_cafile: "/machine/ca.crt" },
    files: { npmrc: `${npmrc.join("\n")}\n` },
    bundles: [typeof config.cafile === "string" ? config.cafile : undefined],
  };
}
