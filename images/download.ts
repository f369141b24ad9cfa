import { createHash } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { mkdtemp, readdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { rootCertificates } from "node:tls";
import { hostCertificates } from "../common/certificates.ts";
import { debugLog } from "../common/debug.ts";
import { messageOf, SandboxError, usageError } from "../common/errors.ts";
import type { Env } from "../common/paths.ts";
import type { Download } from "../harnesses/shared/recipe.ts";
import { hostProxies } from "./clients/apt.ts";
import { openClientHost } from "./clients/client.ts";
import { runNpm } from "./npm.ts";

const debug = debugLog("build");

const SILENCE_TIMEOUT_MS = 60_000;
const CHUNK_BYTES = 2 ** 20;

interface Transfer {
  /** Holds the file until its digest has been checked. */
  scratch: string;
  integrity: string | undefined;
  env: Env;
  signal: AbortSignal | undefined;
}

/** Fetches a file into `folder`, where it appears only once its digest has been checked. */
export async function fetchDownload(
  { file, source, integrity }: Download,
  folder: string,
  env: Env,
  signal?: AbortSignal,
): Promise<void> {
  const scratch = await mkdtemp(join(folder, "partial-"));
  const transfer = { scratch, integrity, env, signal };
  try {
    let fetched: string;
    if ("npm" in source) fetched = await fetchPackage(source.npm, transfer);
    else if (source.url && integrity) fetched = await fetchArchive(new URL(source.url), transfer);
    else throw usageError(`${file} needs a url and a digest under image.archives.`);
    await rename(fetched, join(folder, file));
    debug(`downloaded ${file}`);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

async function fetchPackage(spec: string, transfer: Transfer): Promise<string> {
  const { scratch, env, signal } = transfer;
  // npm gets a cache of its own, or the user's would keep a second copy of each agent.
  const cache = join(scratch, "cache");
  await runNpm(["pack", spec, "--pack-destination", scratch, "--cache", cache], env, signal);
  const tarball = (await readdir(scratch)).find((name) => name.endsWith(".tgz"));
  const file = join(scratch, tarball ?? "");
  const fix = "Check the mirror that served it: npm config get registry";
  await checkDigest(file, transfer, spec, fix);
  return file;
}

async function fetchArchive(url: URL, transfer: Transfer): Promise<string> {
  const file = join(transfer.scratch, "archive");
  // Messages leave out the login and the query, which may be secret.
  const name = `${url.protocol}//${url.host}${url.pathname}`;
  try {
    if (url.protocol === "file:") await copyLocalFile(url, file, transfer);
    else await fetchOverHttp(url, file, transfer);
  } catch (cause) {
    throw new SandboxError(`Could not fetch ${name}: ${messageOf(cause)}`, {
      fix: "Check the proxy, or name a mirror or a file: URL under image.archives in config.yaml",
      cause,
    });
  }
  await checkDigest(file, transfer, name, "Check the address and the digest against the vendor's.");
  return file;
}

function copyLocalFile(url: URL, file: string, { signal }: Transfer): Promise<void> {
  const source = createReadStream(url, { highWaterMark: CHUNK_BYTES });
  return pipeline(source, createWriteStream(file), { signal });
}

async function fetchOverHttp(url: URL, file: string, { env, signal }: Transfer): Promise<void> {
  const { EnvHttpProxyAgent, interceptors, request } = (await import("undici")).default;
  const proxies = await hostProxies(openClientHost(env, { signal }));
  const { http_proxy = "", https_proxy = "", no_proxy = "" } = proxies;
  const tls = { ca: [...rootCertificates, ...hostCertificates(env)] };
  const agent = new EnvHttpProxyAgent({
    httpProxy: http_proxy,
    httpsProxy: https_proxy,
    noProxy: no_proxy,
    connect: tls,
    requestTls: tls,
    proxyTls: tls,
  });
  const headers: Record<string, string> = { "user-agent": "sandbox" };
  if (url.username) {
    const login = decodeURIComponent(`${url.username}:${url.password}`);
    headers.authorization = `Basic ${Buffer.from(login).toString("base64")}`;
  }
  try {
    const { statusCode, body } = await request(url, {
      dispatcher: agent.compose(interceptors.redirect({ maxRedirections: 10 })),
      headers,
      headersTimeout: SILENCE_TIMEOUT_MS,
      bodyTimeout: SILENCE_TIMEOUT_MS,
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

/** Throws unless the file has the expected digest. Without one, npm has checked the registry's. */
async function checkDigest(
  file: string,
  { integrity, signal }: Transfer,
  source: string,
  fix: string,
): Promise<void> {
  if (!integrity) return;
  const [algorithm = "", expected = ""] = integrity.split("-");
  const hash = createHash(algorithm);
  await pipeline(createReadStream(file, { highWaterMark: CHUNK_BYTES }), hash, { signal });
  const encoding = /^[\da-f]+$/.test(expected) ? "hex" : "base64";
  const actual = `${algorithm}-${(hash.read() as Buffer).toString(encoding)}`;
  if (actual === integrity) return;
  throw new SandboxError(`Digest mismatch for ${source}: expected ${integrity}, got ${actual}.`, {
    fix: `Nothing was built from it. ${fix}`,
  });
}
