import { basename, relative, resolve } from "node:path";
import { inspect, isWithin, isWithinAny, peek, realPath } from "../fs/paths.ts";
import type { Tree } from "../fs/scan.ts";
import { holdsCredentials } from "../git/config.ts";

/** Files that are secret by their name alone. */
const BY_NAME = [
  /^\.env([._-].+)?$|^\.dev\.vars$/,
  /^id_(rsa|dsa|ecdsa|ed25519)[\w-]*$/,
  /\.(env|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfstate)$/,
  /^([._]netrc|\.git-credentials|\.pgpass|\.pypirc|\.htpasswd|\.vault-token|\.s3cfg|kubeconfig)$/,
  /^\.?(credentials|secrets?)(\.(json|ya?ml|toml|ini))?$|^(client_secret|service[-_]?account).*\.json$/,
];
/** Files that are often harmless, and what shows that one is not. */
const BY_CONTENT: readonly [name: RegExp, isSecret: (text: string) => boolean][] = [
  [
    /\.pem$/,
    (text) => text.includes("PRIVATE KEY") || !/BEGIN (CERTIFICATE|PUBLIC KEY)/.test(text),
  ],
  [
    /^\.(npmrc|yarnrc\.yml)$/,
    (text) => /(_auth|authToken|authIdent|_password)"?\s*[=:]\s*"?[^\s"$]/i.test(text),
  ],
  [
    /^\.envrc(\.\w+)?$|\.tfvars(\.json)?$/,
    (text) => /(key|token|secret|password)\w*(\s*=|":)\s*["']?[^\s"'$]/i.test(text),
  ],
  [/^config\.disarmed(-\d+)?$/, holdsCredentials],
];
const FOLDERS = /^\.(ssh|aws|azure|gnupg|kube|secrets)$/i;
const TEMPLATE = /[._-](example|sample|template|tmpl|dist|defaults|schema)(\.|$)/i;
const BACKUP = /~$|\.(bak|backup|old|orig|save)$/i;
const PATTERNS = [...BY_NAME, ...BY_CONTENT.map(([name]) => name), FOLDERS, BACKUP];
const CANDIDATE = new RegExp(PATTERNS.map(({ source }) => source).join("|"), "i");

/** The secret files and folders in a tree, and its sockets. For a symlink it is the target that counts. */
export function findSecrets(tree: Tree): string[] {
  const found = new Set<string>();
  for (const [folder, { names, special }] of tree) {
    // A branch may be called `secrets` or `fix.env`.
    if (/\.git\/(.*\/)?refs(\/|$)/.test(folder)) continue;
    for (const entry of special) if (entry.isSocket()) found.add(`${folder}/${entry.name}`);
    for (const name of names.filter((one) => CANDIDATE.test(one))) {
      const path = `${folder}/${name}`;
      const real = realPath(path);
      const stats = inspect(real);
      if (stats?.isDirectory() ? FOLDERS.test(name) : stats?.isFile() && isSecretFile(path))
        found.add(real);
    }
  }
  return [...found];
}

/** Whether a file is secret, or lies in a secret folder. `read` gives its text. */
export function isSecretPath(path: string, read: () => string): boolean {
  return path.split("/").some((name) => FOLDERS.test(name)) || isSecretFile(path, read);
}

/** Judges by name, and for a few names by content. */
function isSecretFile(path: string, read: () => string | undefined = () => peek(path)): boolean {
  const name = nameOf(path);
  if (TEMPLATE.test(name) || /\/templates\/secrets?\.ya?ml$/.test(path)) return false;
  if (BY_NAME.some((pattern) => pattern.test(name))) return true;
  return BY_CONTENT.some(([pattern, isSecret]) => pattern.test(name) && isSecret(read() ?? ""));
}

/** Whether a file that was hidden for its content no longer holds a secret. */
export function wasCleaned(path: string): boolean {
  return BY_CONTENT.some(([pattern]) => pattern.test(nameOf(path))) && !isSecretFile(path);
}

/** Leaves out what `--unmask` names: a path, a folder, a bare name at any depth, or a glob. */
export async function withoutUnmasked(
  secrets: readonly string[],
  patterns: readonly string[],
  project: string,
): Promise<string[]> {
  if (patterns.length === 0) return [...secrets];
  const { default: picomatch } = await import("picomatch");
  const globs = patterns.filter(Boolean).map((pattern) => pattern.replace(/\/+$/, "") || "/");
  const matches = picomatch(
    globs.flatMap((glob) =>
      glob.includes("/") ? [glob, `${glob}/**`] : [`**/${glob}`, `**/${glob}/**`],
    ),
    { dot: true },
  );
  const named = globs.map((glob) => realPath(resolve(project, glob)));
  return secrets.filter(
    (path) =>
      !isWithinAny(named, path) &&
      !matches(isWithin(project, path) ? relative(project, path) : path),
  );
}

/** A backup is as secret as its original. */
function nameOf(path: string): string {
  return basename(path).toLowerCase().replace(BACKUP, "");
}
