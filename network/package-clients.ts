import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { readTextIfPresent } from "../common/files.ts";

/** What one client uses. */
export interface Answer {
  urls: string[];
  /** Variables that point the same client inside at the host's mirrors. */
  env?: Record<string, string>;
  /** Its own CA file, under the name of the variable that would set it. */
  trust?: Record<string, string>;
}

export interface Asking {
  /** A command's stdout; empty if it is missing or fails. */
  run(command: string, ...args: string[]): Promise<string>;
  cargoHome: string;
}

/** How to ask each package client where it downloads from. None of these questions uses the network. */
export const PACKAGE_CLIENTS: Readonly<Record<string, (asking: Asking) => Promise<Answer>>> = {
  npm: askNpm,
  pip: askPip,
  go: askGo,
  cargo: askCargo,
  yarn: urlsFrom("yarn", "config", "get", "registry"),
  gem: urlsFrom("gem", "sources", "--list"),
  apt: urlsFrom("apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)"),
  conda: urlsFrom("conda", "config", "--show", "channel_alias", "channels"),
  micromamba: urlsFrom("micromamba", "config", "list", "channel_alias", "channels"),
};

async function askNpm({ run }: Asking): Promise<Answer> {
  const listing = await run("npm", "config", "list", "--long");
  const settings = [...listing.matchAll(/^((?:@[\w.-]+:)?registry) = (.*)$/gm)].flatMap(
    ([, key, value = ""]) => urlsIn(value).map((url) => [`npm_config_${key}`, url] as const),
  );
  // A variable would beat the project's own .npmrc, so npm's default is left unsaid.
  const changed = /^; registry = /m.test(listing);
  const env = Object.fromEntries(
    settings.filter(([name]) => changed || name !== "npm_config_registry"),
  );
  const trust = { npm_config_cafile: /^cafile = "(.*)"/m.exec(listing)?.[1] ?? "" };
  return { urls: settings.map(([, url]) => url), env, trust };
}

/** pip has no command that prints its defaults, nor the separate host that its default index keeps files on. */
const PIP_QUESTION = `
from pip._internal.commands import create_command
from pip._internal.models.index import PyPI
options, _ = create_command("install").parse_args([])
print(options.index_url, " ".join(options.extra_index_urls), " ".join(options.trusted_hosts), sep="\\n")
print(PyPI.simple_url, "https://" + PyPI.file_storage_domain, options.cert or "", sep="\\n")`;

async function askPip({ run }: Asking): Promise<Answer> {
  const lines = (await run("python3", "-I", "-c", PIP_QUESTION)).split("\n");
  const [index = [], extra = [], , [usual] = [], files = []] = lines.map(urlsIn);
  const mirror = index.filter((url) => url !== usual).join("");
  const urls = [...index, ...extra];
  return {
    urls: urls.some((url) => url.replace(/\/$/, "") === usual) ? [...urls, ...files] : urls,
    env: {
      PIP_INDEX_URL: mirror,
      UV_DEFAULT_INDEX: mirror,
      PIP_EXTRA_INDEX_URL: extra.join(" "),
      PIP_TRUSTED_HOST: lines[2] ?? "",
    },
    trust: { PIP_CERT: lines[5] ?? "" },
  };
}

async function askGo({ run }: Asking): Promise<Answer> {
  const [proxies = "", sums = ""] = (await run("go", "env", "GOPROXY", "GOSUMDB")).split("\n");
  const database = /^[\w-]+\.[\w.-]+/.exec(sums)?.[0];
  return {
    urls: [...urlsIn(proxies), ...urlsIn(sums), ...(database ? [`https://${database}`] : [])],
    env: { GOPROXY: proxies.replace(URLS, (url) => urlsIn(url).join("")) },
  };
}

/** Cargo prints neither its default index nor where an index sends downloads, but it keeps both on disk. */
async function askCargo({ cargoHome }: Asking): Promise<Answer> {
  const indexes = join(cargoHome, "registry", "index");
  const urls = (existsSync(indexes) ? readdirSync(indexes, { withFileTypes: true }) : []).flatMap(
    (entry) => {
      const config =
        entry.isDirectory() && readTextIfPresent(join(indexes, entry.name, "config.json"));
      const downloads = /"dl"\s*:\s*"([^"{]+)/.exec(config || "")?.[1];
      return downloads
        ? urlsIn(`https://${entry.name.replace(/-[\da-f]+$/, "")} ${downloads}`)
        : [];
    },
  );
  const settings =
    readTextIfPresent(join(cargoHome, "config.toml"))?.match(/^\s*(registry|index)\s*=.*/gm) ?? [];
  return { urls: [...urls, ...settings.flatMap(urlsIn)] };
}

function urlsFrom(command: string, ...args: string[]): (asking: Asking) => Promise<Answer> {
  return async ({ run }) => ({ urls: urlsIn(await run(command, ...args)) });
}

const URLS = /https?:\/\/(?:[^\s/]*@)?[^\s"',|]+/g;

/** The URLs in a text, without their credentials and queries. */
function urlsIn(text: string): string[] {
  const urls = (text.match(URLS) ?? [])
    .filter((url) => URL.canParse(url))
    .map((url) => new URL(url));
  return urls.map(({ origin, pathname }) => origin + pathname);
}
