import { createHash } from "node:crypto";
import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import {
  BUNDLE_VARIABLES,
  certificateFiles,
  certificatesIn,
  hostCertificates,
  SYSTEM_BUNDLES,
} from "../common/certificates.ts";
import { readTextIfPresent, writeAtomically } from "../common/files.ts";
import type { Env } from "../common/paths.ts";
import type { StateFolder } from "../common/state-folder.ts";
import type { Mount } from "../runtime/types.ts";
import { fingerprint } from "./fingerprint.ts";

const TARGET = "/etc/sandbox-ca";

/**
 * Makes the sandbox trust what the host trusts, such as the CA of an inspecting proxy. The
 * certificates are copied, once, because a PEM file may also hold a private key, and an engine in a
 * VM sees only the user's folders.
 */
export async function shareCertificates(
  env: Env,
  state: StateFolder,
): Promise<{ env: Record<string, string>; mounts: Mount[] }> {
  const source = join(state.network, "ca", fingerprint(certificateFiles(env)));
  if (readTextIfPresent(join(source, "sha256")) !== digestOfCopy(source))
    await copyCertificates(env, source);
  return {
    env: {
      ...Object.fromEntries(BUNDLE_VARIABLES.map((name) => [name, `${TARGET}/bundle.pem`])),
      // Node parses this file at every start, so it holds only what Node lacks.
      NODE_EXTRA_CA_CERTS: `${TARGET}/extra.pem`,
    },
    mounts: [{ type: "bind", source, target: TARGET, readOnly: true }],
  };
}

async function copyCertificates(env: Env, folder: string): Promise<void> {
  const builtIn = (await import("node:tls")).rootCertificates.flatMap(certificatesIn);
  const trusted = hostCertificates(env);
  const extra = trusted.filter((certificate) => !builtIn.includes(certificate));
  const bundle = SYSTEM_BUNDLES.some(existsSync) ? trusted : [...builtIn, ...extra];
  for (const [name, certificates] of Object.entries({ "extra.pem": extra, "bundle.pem": bundle })) {
    writeAtomically(join(folder, name), certificates.join(""));
    chmodSync(join(folder, name), 0o644);
  }
  chmodSync(folder, 0o755);
  writeAtomically(join(folder, "sha256"), digestOfCopy(folder));
}

/** Hashes a copy, to find one that is missing or damaged far faster than making it again. */
function digestOfCopy(folder: string): string {
  const texts = ["extra.pem", "bundle.pem"].map(
    (name) => readTextIfPresent(join(folder, name)) ?? "missing",
  );
  return createHash("sha256").update(texts.join("\0")).digest("hex");
}
