import { posix } from "node:path";
import { type FileAccess, type ProjectPaths, UNKNOWN, type Zone } from "./facts.ts";
import { escapeRegex } from "./match/wildcard.ts";
import { displayValue } from "./shell/values.ts";

const SYSTEM =
  /^\/(?:bin|sbin|boot|efi|etc|lib|lib32|lib64|libx32|usr|var|opt|run|proc|sys|dev|snap|nix|System|Library|Applications|private|Windows|…)(?:\/|$)/;
const SYSTEM_TREE = /^\/[^/…]+$|^\/(?:usr|var)\/(?:s?bin|lib\w*|local|share|include|log)$/;
/** Folders whose files stay the system's, even if the agent is started there. */
const SYSTEM_TREE_ROOT = /^\/(?:etc|usr|var|home|dev|boot)$/;
const DATA =
  /^\/(?:srv|mnt|media|Volumes|data|backups?|storage|nfs|shared?|www|db|vol|volumes?|exports?|archives?)(?:\/|$)/;
/**
 * Where containers keep a checkout. A command may name one that is not this project's, as on a
 * build server.
 */
const WORKSPACE =
  /^\/(?:usr\/src\/app|workspaces?|work|workdir|app|testbed|repo|code|src|project|build|output)\//;
/**
 * Below `~/name` or `~/code/name`, unless that is a hidden folder or one for a person's own files.
 */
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
/** The names that a glob is assumed to mean, if it matches one. */
const SENSITIVE_NAMES =
  ".git .env .ssh .aws .kube .gnupg .netrc id_rsa id_ed25519 shadow passwd sudoers credentials".split(
    " ",
  );
const SENSITIVE_TOP_FOLDERS = "etc usr var bin boot lib home root sbin opt dev srv".split(" ");

/** Says what kind of place an absolute path is. `folder/*` is in the zone of `folder`. */
export function locate(absolute: string, place: ProjectPaths): Omit<FileAccess, "operation"> {
  let path = displayValue(absolute);
  let whole = path;
  if (GLOB.test(path)) {
    const names = path.split("/").map((name, index) => {
      if (index === 1) return riskiestMatch(name, SENSITIVE_TOP_FOLDERS, 1);
      return riskiestMatch(name, SENSITIVE_NAMES, 2);
    });
    path = names.join("/");
    while (EVERYTHING.test(names.at(-1) ?? "")) names.pop();
    whole = names.join("/") || "/";
  }
  const home = homeAround(whole, place);
  return {
    path: abbreviateHome(path, home),
    zone: zoneOf(whole, home, place.project),
    relative: relativeTo(place.project, path),
  };
}

function homeAround(path: string, { home, otherHomes = [] }: ProjectPaths): string | undefined {
  const known = [home, ...otherHomes].find((folder) => folder !== "/" && isInFolder(path, folder));
  return known ?? HOMES.exec(path)?.[0];
}

function abbreviateHome(path: string, home: string | undefined): string {
  if (!home) return path;
  const rest = path.slice(home.length);
  if (home.endsWith("…") && path !== home) return `~/…${rest}`;
  return `~${rest}`;
}

function relativeTo(project: string, path: string): string | undefined {
  if (!isInFolder(path, project)) return undefined;
  return path.slice(project.length).replace(/^\//, "");
}

/**
 * An absolute path without `.`, `..` or `~`. One that starts with an unknown part stays relative to
 * that part.
 */
export function resolve(cwd: string, written: string, home: string): string {
  let path = written.replace(/^~([\w.-]*|\+)(?=\/|$)/, (_, user) => {
    if (user === "+") return cwd;
    return user ? `/home/${user}` : home;
  });
  if (!path.startsWith("/") && !path.startsWith(UNKNOWN)) path = `${cwd}/${path}`;
  const isAbsolute = path.startsWith("/");
  if (/\/\/|\/\.\.?(?:\/|$)/.test(path)) path = posix.normalize(path);
  path = path.replace(/^\/proc\/[^/]+\/root(?=\/)/, "");
  // `..` may have removed the unknown part that the path starts from.
  if (!isAbsolute && !path.startsWith(UNKNOWN)) path = `${UNKNOWN}/${path}`;
  if (path.length > 1 && path.endsWith("/")) path = path.slice(0, -1);
  return path.slice(0, 4096);
}

/**
 * The first of `names` that a glob with at least `letters` plain characters matches, or else the
 * glob itself.
 */
export function riskiestMatch(glob: string, names: readonly string[], letters: number): string {
  if (glob.length > 24 || !GLOB.test(glob)) return glob;
  if (glob.replace(/[*?]|\[[^\]]*\]/g, "").length < letters) return glob;
  if (/^\.\*|^\*(?:.*\*)?$/s.test(glob)) return glob;
  const pattern = new RegExp(`^${glob.replace(/\*+|\?|\[[^\]]*\]|./gs, globPartToRegex)}$`);
  const isHidden = glob.startsWith(".");
  return names.find((name) => name.startsWith(".") === isHidden && pattern.test(name)) ?? glob;
}

function globPartToRegex(part: string): string {
  if (part.startsWith("*")) return ".*";
  if (part === "?" || part.length > 1) return ".";
  return escapeRegex(part);
}

function zoneOf(path: string, home: string | undefined, project: string): Zone {
  if (path === "/") return "root";
  if (path === home || path === "/home" || path === "/Users") return "home";
  const systemTree = SYSTEM.test(path) && SYSTEM_TREE.test(path);
  const inProject = isInFolder(path, project) && ownsItsFiles(project, home);
  const repository = repositoryZone(path, project);
  if (repository && (inProject || !TEMP.test(path))) return repository;
  if (path === project && !systemTree && path !== "/tmp") return "project";
  if (inProject) return "in-project";
  if (!path.startsWith("/")) return "unknown";
  if (systemTree && !TEMP.test(path)) return "system-tree";
  if (isInFolder(project, path) && project !== "/tmp") return "project";
  // A project's neighbours are not scratch files, even where the project itself is in a temporary
  // folder.
  const parent = posix.dirname(project);
  if (isInFolder(path, parent) && TEMP.test(posix.dirname(parent))) return "elsewhere";
  if (TEMP.test(path)) return "temp";
  if (STREAM.test(path)) return RAW_DEVICE.test(path) ? "device" : "temp";
  if (home) return zoneInHome(path.slice(home.length));
  if (isInOtherCheckout(path, project)) return "in-workspace";
  if (SYSTEM.test(path)) return "system";
  if (DATA.test(path)) return "data";
  return "elsewhere";
}

/** Whether the files below the project's folder count as the project's. */
function ownsItsFiles(project: string, home: string | undefined): boolean {
  return project !== "/" && project !== home && !SYSTEM_TREE_ROOT.test(project);
}

/** The zone of a repository's own data, unless that repository is disposable. */
function repositoryZone(path: string, project: string): Zone | undefined {
  const match = /\/\.git(?:\/|$)|\/\.(?:hg|jj)$/.exec(path);
  if (!match || isThrowaway(path.slice(0, match.index), project)) return undefined;
  return match[0].endsWith("/") ? "in-git" : "git";
}

function zoneInHome(belowHome: string): Zone {
  if (IN_HOME_CHECKOUT.test(belowHome)) return "in-workspace";
  if (belowHome.includes("/", 1)) return "in-home";
  return "home-folder";
}

function isInOtherCheckout(path: string, project: string): boolean {
  const workspace = WORKSPACE.exec(path)?.[0];
  if (!workspace) return false;
  return !project.startsWith(workspace) || path.includes("/", workspace.length);
}

/** Whether a folder other than the project has a name that marks it as disposable. */
function isThrowaway(folder: string, project: string): boolean {
  if (isInFolder(folder, project)) return THROWAWAY.test(folder.slice(project.length));
  return !isInFolder(project, folder) && THROWAWAY.test(folder.slice(folder.lastIndexOf("/")));
}

/** Whether a path is the folder itself or is below it. */
export function isInFolder(path: string, folder: string): boolean {
  if (!path.startsWith(folder)) return false;
  return folder === "/" || path.length === folder.length || path[folder.length] === "/";
}
