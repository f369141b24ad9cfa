import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { usageError } from "../../common/errors.ts";
import { INSIDE } from "../../common/inside.ts";
import { type Env, locatePaths } from "../../common/paths.ts";
import { inspect, isWithin, isWithinAny, realPath } from "../fs/paths.ts";

/** A host path that the sandbox is given, and where it appears inside. */
export interface Root {
  source: string;
  target: string;
  readOnly: boolean;
}

/** Where the host's own things are. */
export interface Host {
  env: Env;
  stateDir: string;
}

/** In the home folder: nothing in these may be mounted. */
const CREDENTIALS = [
  ...[
    ".ssh",
    ".aws",
    ".azure",
    ".gnupg",
    ".kube",
    ".docker",
    ".password-store",
    ".netrc",
    ".git-credentials",
  ],
  ...[
    ".config/gcloud",
    ".config/gh",
    ".config/openshell",
    ".local/share/keyrings",
    "Library/Keychains",
  ],
  ...[".claude.json", ".claude/.credentials.json", ".codex/auth.json", ".gemini/oauth_creds.json"],
];
/** Nothing in these may be mounted or covered: they hold devices, sockets, the hooks and the programs that run them. */
const SYSTEM = [
  ...["/proc", "/sys", "/dev", "/boot", "/etc", "/private/etc", "/bin", "/sbin", "/lib", "/lib64"],
  ...[
    "/usr/bin",
    "/usr/sbin",
    "/usr/lib",
    "/usr/local/bin",
    "/usr/local/lib",
    "/run/user",
    "/var/lib/docker",
  ],
  INSIDE.tools,
  "/opt/agent",
];
/** These may not be mounted or covered whole, though a folder in them may. */
const SHARED = [
  "/tmp",
  "/private/tmp",
  "/run",
  "/var/run",
  "/home",
  "/Users",
  "/root",
  INSIDE.home,
];

/** The project folder, by its real path on both sides. */
export function projectRoot(project: string, host: Host): Root {
  const source = allowedSource(resolve(project), host);
  if (!inspect(source)?.isDirectory())
    throw usageError(`${source} is not a folder.`, "Name the project's folder.");
  return { source, target: source, readOnly: false };
}

/** Reads `SRC[:DEST][:ro]`. A path that exists may hold colons of its own. */
export function parseMount(spec: string, host: Host, cwd: string = process.cwd()): Root {
  const locate = (path: string): string =>
    resolve(cwd, path.replace(/^~(?=\/|$)/, homeOf(host.env)));
  const access = existsSync(locate(spec)) ? undefined : /:(ro|rw)$/i.exec(spec)?.[1]?.toLowerCase();
  const paths = access ? spec.slice(0, -3) : spec;
  const cuts = [paths.length, ...Array.from(paths.matchAll(/:/g), ({ index }) => index).reverse()];
  const cut = cuts.find((at) => existsSync(locate(paths.slice(0, at)))) ?? cuts.at(-1) ?? 0;
  const [from, to] = [paths.slice(0, cut), paths.slice(cut + 1)];
  if (from === "" || (cut < paths.length && !isAbsolute(to))) {
    throw usageError(
      `Cannot read --mount ${spec}`,
      "Write SRC[:DEST][:ro], where DEST is an absolute path.",
    );
  }
  const source = allowedSource(locate(from), host);
  const target = to ? resolve(to) : source;
  if (isSystem(target))
    throw usageError(`Refusing to mount over ${target}: the sandbox needs its own.`);
  return { source, target, readOnly: access === "ro" };
}

/** The real paths of the user's credentials. A dotfile manager may have put them inside a project. */
export function credentialPaths(env: Env): string[] {
  return CREDENTIALS.map((name) => join(homeOf(env), name))
    .filter(existsSync)
    .map(realPath);
}

export function homeOf(env: Env): string {
  return env.HOME || homedir();
}

function allowedSource(path: string, host: Host): string {
  const source = realPath(path);
  const reason = refusal(source, host);
  if (reason)
    throw usageError(
      `Refusing to mount ${source}: ${reason}.`,
      "Name a project's own folder instead.",
    );
  const stats = inspect(source);
  if (!stats || stats.isSymbolicLink()) throw usageError(`${path} does not exist.`);
  if (!stats.isDirectory() && !stats.isFile())
    throw usageError(`Refusing to mount ${source}: not a file or folder.`);
  return source;
}

function refusal(path: string, { env, stateDir }: Host): string | undefined {
  const homes = [...new Set([homeOf(env), homedir()])].map(realPath);
  if (path === "/") return "it is the whole file system";
  if (homes.includes(path) || ["/home", "/Users"].includes(dirname(path)))
    return "it is a home folder";
  if (homes.some((home) => isWithin(path, home))) return "it holds your home folder";
  const credentials = homes.flatMap((home) => CREDENTIALS.map((name) => join(home, name)));
  if (
    /\/\.(ssh|aws|gnupg)(\/|$)/i.test(path) ||
    credentials.some((place) => isWithin(path, place)) ||
    isWithinAny([...credentials, ...credentialPaths(env)], path)
  ) {
    return "it holds credentials";
  }
  const state = realPath(stateDir);
  const { configFile } = locatePaths(env);
  const ours = [state, realPath(dirname(configFile)), realPath(configFile)];
  if (ours.includes(path) || isWithin(join(state, "workspaces"), path))
    return "it holds the sandbox's own state or config";
  return isSystem(path) ? "it is a system folder" : undefined;
}

function isSystem(path: string): boolean {
  if (path.startsWith("/dev/shm/")) return false;
  return (
    isWithinAny(SYSTEM, path) || [...SYSTEM, ...SHARED].some((folder) => isWithin(path, folder))
  );
}
