import * as z from "zod";
import type { Env } from "../../common/paths.ts";
import { ask, type ClientSettings } from "./client.ts";

/** pip has no command that prints its effective options, or the login that it would take from `.netrc`. */
const QUESTION = `
import json
from urllib.parse import quote
from pip._internal.commands import create_command
from pip._vendor.requests.utils import get_netrc_auth
def with_login(url):
    login = "@" not in url and get_netrc_auth(url)
    return url.replace("://", "://%s:%s@" % tuple(quote(part, safe="") for part in login), 1) if login else url
o, _ = create_command("install").parse_args([])
urls = [with_login(url) for url in [o.index_url, *o.extra_index_urls]]
print(json.dumps({"indexes": urls, "trusted": o.trusted_hosts, "proxy": o.proxy, "cert": o.cert}))`;

const answerSchema = z.object({
  indexes: z.array(z.string()).default([]),
  trusted: z.array(z.string()).default([]),
  proxy: z.string().optional(),
  cert: z.string().nullish(),
});

/** The host's Python indexes, for pip and for uv. */
export async function pipSettings(env: Env): Promise<ClientSettings> {
  const answer = await ask(env, "python3", "-I", "-c", QUESTION);
  const { indexes, trusted, proxy, cert } = answerSchema.parse(JSON.parse(answer || "{}"));
  const [index, ...extra] = indexes.filter((url) => /^https?:/.test(url));
  return {
    env: {
      PIP_INDEX_URL: env.UV_DEFAULT_INDEX || index,
      UV_DEFAULT_INDEX: env.UV_DEFAULT_INDEX || index,
      PIP_EXTRA_INDEX_URL: extra.join(" "),
      UV_INDEX: extra.join(" "),
      PIP_TRUSTED_HOST: trusted.join(" "),
      UV_INSECURE_HOST: trusted.join(" "),
      PIP_CERT: "/machine/ca.crt",
      ...Object.fromEntries(
        ["http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"].map((name) => [name, proxy]),
      ),
    },
    bundles: [cert],
  };
}
