import { readFileSync } from "node:fs";
import { debugLog } from "./debug.ts";
import { codeOf } from "./errors.ts";
import type { Env } from "./paths.ts";

const debug = debugLog("certificates");

export const SYSTEM_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/cert.pem",
];

/** Each of these names the whole of what its clients trust. */
export const BUNDLE_VARIABLES = [
  "SSL_CERT_FILE",
  "CURL_CA_BUNDLE",
  "REQUESTS_CA_BUNDLE",
  "PIP_CERT",
  "GIT_SSL_CAINFO",
  "CARGO_HTTP_CAINFO",
];

/**
 * The authorities that the host trusts, each in PEM form. On a system with no bundle, add Node's
 * own.
 */
export function hostCertificates(env: Env): string[] {
  return [
    ...new Set(certificateFiles(env).flatMap((file) => certificatesIn(readIfReadable(file)))),
  ];
}

export function certificateFiles(env: Env): string[] {
  const named = [...BUNDLE_VARIABLES, "NODE_EXTRA_CA_CERTS", "npm_config_cafile"].flatMap(
    (name) => env[name] || [],
  );
  return [...new Set([...SYSTEM_BUNDLES, ...named])];
}

/**
 * Reads a file, or gives empty text. A stale variable must not stop a run that may never use the
 * network.
 */
function readIfReadable(file: string): string {
  try {
    return readFileSync(file, "latin1");
  } catch (error) {
    if (codeOf(error) !== "ENOENT") debug.dropped(`read ${file}`)(error);
    return "";
  }
}

/** The certificates in a PEM text, in one spelling, and nothing else of it. */
export function certificatesIn(text: string): string[] {
  const blocks = text.matchAll(/-----BEGIN CERTIFICATE-----([\w\s+/=]+)-----END CERTIFICATE-----/g);
  return [...blocks].map(([, body = ""]) => toPem(body.replace(/\s/g, "")));
}

function toPem(body: string): string {
  return `-----BEGIN CERTIFICATE-----\n${body.replace(/.{1,64}/g, "$&\n")}-----END CERTIFICATE-----\n`;
}
