import type { Env } from "../../common/paths.ts";
import { apt } from "./apt.ts";
import { cargo } from "./cargo.ts";
import {
  type ClientHost,
  type ClientSettings,
  type ClientSources,
  openClientHost,
  type PackageClient,
  sourcesPrintedBy,
  URL_PATTERN,
  urlsIn,
} from "./client.ts";
import { conda } from "./conda.ts";
import { npm } from "./npm.ts";
import { pip } from "./pip.ts";

const ANSWER_TIMEOUT_MS = 20_000;

/** Every package client that is asked, for image builds and for the network policy. */
const CLIENTS: Readonly<Record<string, PackageClient>> = {
  npm,
  pip,
  go: { sources: goSources },
  cargo,
  yarn: { sources: sourcesPrintedBy("yarn", "config", "get", "registry") },
  gem: { sources: sourcesPrintedBy("gem", "sources", "--list") },
  apt,
  conda,
};

/** Asks every client where it downloads from. `isComplete` is false if one took too long. */
export async function askClientSources(
  env: Env,
): Promise<{ sources: ClientSources[]; isComplete: boolean }> {
  const host = openClientHost(env, { timeoutMs: ANSWER_TIMEOUT_MS });
  const sources = await Promise.all(Object.values(CLIENTS).map((client) => client.sources(host)));
  return { sources, isComplete: !host.timedOut };
}

/** The settings of just those clients that a Dockerfile uses, since settings may hold tokens. */
export function askBuildSettings(host: ClientHost, dockerfile: string): Promise<ClientSettings[]> {
  const used = Object.values(CLIENTS)
    .flatMap(({ build }) => build ?? [])
    .filter(({ usedBy }) => usedBy.test(dockerfile));
  return Promise.all(used.map(({ settings }) => settings(host)));
}

async function goSources(host: ClientHost): Promise<ClientSources> {
  const answer = await host.ask("go", "env", "GOPROXY", "GOSUMDB");
  const [proxies = "", checksums = ""] = answer.split("\n");
  const urls = [...urlsIn(proxies), ...urlsIn(checksums)];
  const checksumHost = /^[\w-]+\.[\w.-]+/.exec(checksums)?.[0];
  if (checksumHost) urls.push(`https://${checksumHost}`);
  return { urls, env: { GOPROXY: proxies.replace(URL_PATTERN, (url) => urlsIn(url).join("")) } };
}
