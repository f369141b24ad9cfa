import * as z from "zod";
import { debugLog } from "../../common/debug.ts";
import {
  type ClientHost,
  type ClientSettings,
  type ClientSources,
  type PackageClient,
  urlsIn,
} from "./client.ts";

const debug = debugLog("clients");

/** A stage that uses conda needs pip too, because the conda installer is a Python package. */
export const pip: PackageClient = { sources, build: { usedBy: /\b(pip|uv|conda)\b/, settings } };

/**
 * Prints pip's effective options, with the logins that it would take from `.netrc`, and the
 * separate host on which its default index keeps files. pip has no command for any of these.
 */
const QUESTION = `
import json
from urllib.parse import quote
from pip._internal.commands import create_command
from pip._internal.models.index import PyPI
from pip._vendor.requests.utils import get_netrc_auth
def with_login(url):
    login = "@" not in url and get_netrc_auth(url)
    if not login:
        return url
    return url.replace("://", "://%s:%s@" % tuple(quote(part, safe="") for part in login), 1)
options, _ = create_command("install").parse_args([])
print(json.dumps({
    "index": with_login(options.index_url),
    "extraIndexes": [with_login(url) for url in options.extra_index_urls],
    "trustedHosts": options.trusted_hosts,
    "proxy": options.proxy,
    "cert": options.cert,
    "defaultIndex": PyPI.simple_url,
    "defaultFiles": "https://" + PyPI.file_storage_domain,
}))`;

const optionsSchema = z.object({
  index: z.string().default(""),
  extraIndexes: z.array(z.string()).default([]),
  trustedHosts: z.array(z.string()).default([]),
  proxy: z.string().nullish(),
  cert: z.string().nullish(),
  defaultIndex: z.string().default(""),
  defaultFiles: z.string().default(""),
});

async function sources(host: ClientHost): Promise<ClientSources> {
  const options = await askOptions(host);
  const index = urlsIn(options.index);
  const extra = options.extraIndexes.flatMap(urlsIn);
  const urls = [...index, ...extra];
  if (urls.some((url) => url.replace(/\/$/, "") === options.defaultIndex)) {
    urls.push(...urlsIn(options.defaultFiles));
  }
  const mirror = index.find((url) => url !== options.defaultIndex) ?? "";
  return {
    urls,
    env: {
      PIP_INDEX_URL: mirror,
      UV_DEFAULT_INDEX: mirror,
      PIP_EXTRA_INDEX_URL: extra.join(" "),
      PIP_TRUSTED_HOST: options.trustedHosts.join(" "),
    },
    trust: { PIP_CERT: options.cert ?? "" },
  };
}

/** The host's Python indexes, for pip and for uv. */
async function settings(host: ClientHost): Promise<ClientSettings> {
  const { index, extraIndexes, trustedHosts, proxy, cert } = await askOptions(host);
  const [first, ...extra] = [index, ...extraIndexes].filter((url) => /^https?:/.test(url));
  const mainIndex = host.env.UV_DEFAULT_INDEX || first;
  const proxyVariables = ["http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"];
  return {
    env: {
      PIP_INDEX_URL: mainIndex,
      UV_DEFAULT_INDEX: mainIndex,
      PIP_EXTRA_INDEX_URL: extra.join(" "),
      UV_INDEX: extra.join(" "),
      PIP_TRUSTED_HOST: trustedHosts.join(" "),
      UV_INSECURE_HOST: trustedHosts.join(" "),
      PIP_CERT: "/machine/ca.crt",
      ...Object.fromEntries(proxyVariables.map((name) => [name, proxy ?? undefined])),
    },
    bundles: [cert],
  };
}

async function askOptions(host: ClientHost): Promise<z.output<typeof optionsSchema>> {
  const answer = await host.ask("python3", "-I", "-c", QUESTION);
  try {
    return optionsSchema.parse(JSON.parse(answer || "{}"));
  } catch {
    // The parser's message could quote a password.
    debug("pip's answer is not the JSON that was asked for");
    return optionsSchema.parse({});
  }
}
