import { createHash } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { copyFile, mkdtemp, readdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { rootCertificates } from "node:tls";
import { hostCertificates } from "../common/certificates.ts";
import { messageOf, SandboxError, usageError } from "../common/errors.ts";
import type { Env } from "../common/paths.ts";
import type { Download } from "../harnesses/shared/recipe.ts";
import { proxyArguments } from "./clients/proxies.ts";
import { runNpm } from "./npm.ts";

/** Fetches a file into `folder`, where it appears only once its digest has been checked. */
export async function fetchDownload(
  download: Download,
  folder: string,
  env: Env,
  signal?: AbortSignal,
): Promise<void> {
  const { file, source, integrity } = download;
  const scratch = await mkdtemp(join(folder, "partial-"));
  try {
    let fetched = join(scratch, "archive");
    if ("npm" in source) {
      // A cache of its own: the user's would keep a second copy of each agent.
      await runNpm(
        ["pack", source.npm, "--pack-destination", scratch, "--cache", join(scratch, "cache")],
        env,
        signal,
      );
      fetched = join(scratch, (await readdir(scratch)).find((name) => name.endsWith(".tgz")) ?? "");
      const fix = "Check the mirror that served it: npm config get registry";
      if (integrity) await checkDigest(fetched, integrity, source.npm, fix);
    } else {
      if (!source.url || !integrity)
        throw usageError(`${file} needs a url and a digest under image.archives.`);
      const url = new URL(source.url);
      // A mirror's address may hold a password or a signed query.
      const name = `${url.protocol}//${url.host}${url.pathname}`;
      await fetchUrl(url, fetched, env, signal).catch((cause: unknown) => {
        const fix =
          "Check the proxy, or name a mirror or a file: URL under image.archives in config.yaml";
        throw new SandboxError(`Could not fetch ${name}: ${messageOf(cause)}`, { fix, cause });
      });
      await checkDigest(
        fetched,
        integrity,
        name,
        "Check the address and the digest against the vendor's.",
      );
    }
    await rename(fetched, join(folder, file));
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

async function fetchUrl(url: URL, file: string, env: Env, signal?: AbortSignal): Promise<void> {
  if (url.protocol === "file:") return copyFile(url, file);
  const { EnvHttpProxyAgent, interceptors, request } = (await import("undici")).default;
  const { http_proxy = "", https_proxy = "", no_proxy = "" } = await proxyArguments(env);
  const tls = { ca: [...rootCertificates, ...hostCertificates(env)] };
  const agent = new EnvHttpProxyAgent({
    httpProxy: http_proxy,
    httpsProxy: https_proxy,
    noProxy: no_proxy,
    connect: tls,
    requestTls: tls,
    proxyTls: tls,
  });
  const login = Buffer.from(decodeURIComponent(`${url.username}:${url.password}`)).toString(
    "base64",
  );
  try {
    const { statusCode, body } = await request(url, {
      dispatcher: agent.compose(interceptors.redirect({ maxRedirections: 10 })),
      headers: {
        "user-agent": "sandbox",
        ...(url.username && { authorization: `Basic ${login}` }),
      },
      headersTimeout: 60_000,
      bodyTimeout: 60_000,
      signal,
    });
    if (statusCode !== 200) {
      await body.dump();
      throw new Error(`the server answered ${statusCode}`);
    }
    await pipeline(body, createWriteStream(file));
  } finally {
    await agent.destroy();
  }
}

async function checkDigest(
  file: string,
  integrity: string,
  source: string,
  fix: string,
): Promise<void> {
  const [algorithm = "", expected = ""] = integrity.split("-");
  const hash = createHash(algorithm);
  await pipeline(createReadStream(file, { highWaterMark: 2 ** 20 }), hash);
  const actual = `${algorithm}-${(hash.read() as Buffer).toString(/^[\da-f]+$/.test(expected) ? "hex" : "base64")}`;
  if (actual === integrity) return;
  throw new SandboxError(`Digest mismatch for ${source}: expected ${integrity}, got ${actual}.`, {
    fix: `Nothing was built from it. ${fix}`,
  });
}
