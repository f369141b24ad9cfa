import { posix } from "node:path";
import { type FileAccess, type ProjectPaths, UNKNOWN, type Zone } from "./facts.ts";
import { escapeRegex } from "./match/wildcard.ts";
import { displayValue } from "./shell/values.ts";

const SYSTEM =
  /^\/(?:bin|sbin|boot|efi|etc|lib|lib32|lib64|libx32|usr|var|opt|run|proc|sys|dev|snap|nix|System|Library|Applications|private|Windows|…)(?:\/|$)/;
const SYSTEM_TREE = /^\/[^/…]+$|^\/(?:usr|var)\/(?:s?bin|lib\w*|local|share|include|log)$/;
/** To start in one of these does not make the system's files the project's. */
const SYSTEM_TREE_ROOT = /^\/(?:etc|usr|var|home|dev|boot)$/;
const DATA =
  /^\/(?:srv|mnt|media|Volumes|data|backups?|storage|nfs|shared?|www|db|vol|volumes?|exports?|archives?)(?:\/|$)/;
/** Where containers keep a checkout. A command may name one that is not this project's, as on a build server. */
const WORKSPACE =
  /^\/(?:usr\/src\/app|workspaces?|work|workdir|app|testbed|repo|code|src|project|build|output)\//;
/** Below `~/name` or `~/code/name`, unless that is a hidden folder or one for a person's own files. */
const IN_HOME_CHECKOUT =
  /^\/(?:(?:(?:documents|desktop)\/)?(?:projects?|code|work|workspaces?|src|dev|repos|git|github)\/[^/…*]+|(?!(?:projects|code|work|workspaces|src|dev|repos|git|documents|desktop|pictures|photos|music|videos|movies|library|dropbox|onedrive|backups?|data)\/)[^/.…*][^/]*)\/[^…]/i;
const TEMP = /^(?:\/private)?\/(?:tmp|var\/tmp|var\/folders|dev\/shm|run\/user\/[^/]+)(?:\/|$)/;
/** Disks and memory. A volume group can have any name, so most folders count too. */
const RAW_DEVICE =
  /^\/dev\/(?:(?:[shv]d|xvd|nvme|mmcblk|md|dm-|r?disk|loop|nbd|rbd|drbd|s[grt]\d|nst|fd\d|mtd|ubi|a?da\d|nvd|dasd|pmem|bcache|zd|ram|k?mem|port|root|nvram|watchdog|mapper)|[^/]*[…$*?[]|(?!(?:fd|pts|tcp|udp|net|snd|usb|bus|dri|input|mqueue|serial|hugepages)\/)[^/]+\/)/;
const STREAM = /^\/(?:dev|proc\/[^/]+\/fd)\//;
/** A folder for others' code or for experiments. Nobody's work is in a repository there. */
const THROWAWAY =
  /\/(?:node_modules|vendor|third_party|tmp|fixtures|testdata|examples|(?:test|te?mp|scratch|repro|dummy)[-_][^/]*)(?:\/|$)/;
const HOMES = /^\/(?:root|(?:var\/)?(?:home|Users)\/[^/]+)(?=\/|$)/;
/** A name that matches everything in its folder. */
const EVERYTHING = /^(?:\*+|\.\*|\*\.\*|\.\[[!^]\.\]\*|\.\?\?\*|\?\*|\[a-z\]\*)$/;
const GLOB = /[*?[]/;
/** What a glob is taken to mean where it can. */
const PRECIOUS =
  ".git .env .ssh .aws .kube .gnupg .netrc id_rsa id_ed25519 shadow passwd sudoers credentials".split(
    " ",
  );
const TOP_FOLDERS = "etc usr var bin boot lib home root sbin opt dev srv".split(" ");

/** Says what kind of place an absolute path is. `folder/*` is in the zone of `folder`. */
export function locate(absolute: string, place: ProjectPaths): Omit<FileAccess, "operation"> {
  let path = displayValue(absolute);
  let whole = path;
  if (GLOB.test(path)) {
    const names = path
      .split("/")
      .map((name, index) =>
        worstMatch(name, index === 1 ? TOP_FOLDERS : PRECIOUS, index === 1 ? 1 : 2),
      );
    path = names.join("/");
    while (EVERYTHING.test(names.at(-1) ?? "")) names.pop();
    whole = names.join("/") || "/";
  }
  const homes = [place.home, ...(place.otherHomes ?? [])];
  const home =
    homes.find((folder) => folder !== "/" && isInFolder(whole, folder)) ?? HOMES.exec(whole)?.[0];
  const relative = isInFolder(path, place.project)
    ? path.slice(place.project.length).replace(/^\//, "")
    : undefined;
  const tilde = home?.endsWith("…") && path !== home ? "~/…" : "~";
  return {
    path: home ? tilde + path.slice(home.length) : path,
    zone: zoneOf(whole, home, place.project),
    relative,
  };
}

/** An absolute path without `.`, `..` or `~`. One that starts with an unknown part stays relative to that part. */
export function resolve(cwd: string, written: string, home: string): string {
  const expanded = written.replace(/^~([\w.-]*|\+)(?=\/|$)/, (_, user) =>
    user === "+" ? cwd : user ? `/home/${user}` : home,
  );
  const joined =
    expanded.startsWith("/") || expanded.startsWith(UNKNOWN) ? expanded : `${cwd}/${expanded}`;
  const normal = (/\/\/|\/\.\.?(?:\/|$)/.test(joined) ? posix.normalize(joined) : joined).replace(
    /^\/proc\/[^/]+\/root(?=\/)/,
    "",
  );
  const path =
    joined.startsWith("/") || normal.startsWith(UNKNOWN) ? normal : `${UNKNOWN}/${normal}`;
  return (path.length > 1 && path.endsWith("/") ? path.slice(0, -1) : path).slice(0, 4096);
}

/** The first of `names` that a glob with at least `letters` plain characters matches, or else the glob itself. */
export function worstMatch(glob: string, names: readonly string[], letters: number): string {
  if (glob.length > 24 || !GLOB.test(glob) || glob.replace(/[*?]|\[[^\]]*\]/g, "").length < letters)
    return glob;
  if (glob.startsWith(".*") || (glob.startsWith("*") && glob.endsWith("*"))) return glob;
  const source = glob.replace(/\*+|\?|\[[^\]]*\]|./gs, (part) =>
    part.startsWith("*") ? ".*" : part === "?" || part.length > 1 ? "." : escapeRegex(part),
  );
  const pattern = new RegExp(`^${source}$`);
  return (
    names.find((name) => name.startsWith(".") === glob.startsWith(".") && pattern.test(name)) ??
    glob
  );
}

function zoneOf(path: string, home: string | undefined, project: string): Zone {
  if (path === "/") return "root";
  if (path === home || path === "/home" || path === "/Users") return "home";
  const systemTree = SYSTEM.test(path) && SYSTEM_TREE.test(path);
  const inProject =
    isInFolder(path, project) &&
    project !== "/" &&
    project !== home &&
    !SYSTEM_TREE_ROOT.test(project);
  const repository = /\/\.git(?:\/|$)|\/\.(?:hg|jj)$/.exec(path);
  if (
    repository &&
    (inProject || !TEMP.test(path)) &&
    !isThrowaway(path.slice(0, repository.index), project)
  )
    return repository[0].endsWith("/") ? "in-git" : "git";
  if (path === project && !systemTree && path !== "/tmp") return "project";
  if (inProject) return "in-project";
  if (!path.startsWith("/")) return "unknown";
  if (systemTree && !TEMP.test(path)) return "system-tree";
  if (isInFolder(project, path) && project !== "/tmp") return "project";
  // A project's neighbours are not scratch files, even where the project itself is in a temporary folder.
  const parent = posix.dirname(project);
  if (isInFolder(path, parent) && TEMP.test(posix.dirname(parent))) return "elsewhere";
  if (TEMP.test(path)) return "temp";
  if (STREAM.test(path)) return RAW_DEVICE.test(path) ? "device" : "temp";
  if (home && IN_HOME_CHECKOUT.test(path.slice(home.length))) return "in-workspace";
  if (home) return path.includes("/", home.length + 1) ? "in-home" : "home-folder";
  const workspace = WORKSPACE.exec(path)?.[0];
  if (workspace && (!project.startsWith(workspace) || path.includes("/", workspace.length)))
    return "in-workspace";
  if (SYSTEM.test(path)) return "system";
  return DATA.test(path) ? "data" : "elsewhere";
}

/** Whether a folder other than the project has a name that marks it as disposable. */
function isThrowaway(folder: string, project: string): boolean {
  if (isInFolder(folder, project)) return THROWAWAY.test(folder.slice(project.length));
  return !isInFolder(project, folder) && THROWAWAY.test(folder.slice(folder.lastIndexOf("/")));
}

export function isInFolder(path: string, folder: string): boolean {
  return (
    path.startsWith(folder) &&
    (folder === "/" || path.length === folder.length || path[folder.length] === "/")
  );
}
