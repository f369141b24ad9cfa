import picomatch from "picomatch";
import { once } from "../../common/once.ts";
import { type FileAccess, type FileOperation, OPERATIONS, type Zone } from "../facts.ts";
import type { GroupedFacts } from "./grouped-facts.ts";

/** The conditions of a rule on files. An empty list puts no condition. */
export interface FileMatch {
  operations: readonly FileOperation[];
  zones: readonly Zone[];
  paths: readonly string[];
  except: readonly string[];
}

/** The milder operation that each one includes. */
const INCLUDES: Partial<Record<FileOperation, FileOperation>> = {
  overwrite: "write",
  wipe: "delete",
  "chmod-tree": "chmod",
  "revert-tree": "revert",
  send: "read",
};

/** Finds a file that a call touches in one of these ways and places. */
export function matchFile({
  operations,
  zones,
  paths,
  except,
}: FileMatch): (facts: GroupedFacts) => string | undefined {
  const isNamed = matchPath(paths);
  const isExcepted = matchPath(except);
  const includes = (operation: FileOperation): boolean =>
    operations.includes(INCLUDES[operation] ?? operation);
  const wanted = new Set(
    operations.length > 0 ? [...operations, ...OPERATIONS.filter(includes)] : OPERATIONS,
  );
  function matches(touch: FileAccess): boolean {
    if (zones.length > 0 && !zones.includes(touch.zone)) return false;
    if (paths.length > 0 && !isNamed(touch)) return false;
    return !isExcepted(touch);
  }
  return ({ touches }) => {
    for (const [operation, group] of touches) {
      if (!wanted.has(operation)) continue;
      const touch = group.find(matches);
      if (touch) return `${operation} ${touch.path}`;
    }
    return undefined;
  };
}

/**
 * Matches paths against globs. As in .gitignore, a glob with no slash names a file in any folder,
 * and a relative one starts at the project.
 */
function matchPath(globs: readonly string[]): (touch: FileAccess) => boolean {
  const isName = matchGlobs(globs.filter((glob) => !glob.includes("/")));
  const isPath = matchGlobs(globs.filter((glob) => glob.includes("/") && !glob.startsWith("./")));
  const isInProject = matchGlobs(globs.filter((glob) => glob.startsWith("./")));
  return ({ path, relative }) => {
    if (isName(path.slice(path.lastIndexOf("/") + 1)) || isPath(path)) return true;
    if (relative === undefined) return false;
    return isPath(relative) || isInProject(relative);
  };
}

type Test = (text: string) => boolean;

function matchGlobs(globs: readonly string[]): Test {
  const sourceOf = (glob: string): string =>
    picomatch.makeRe(glob.replace(/\/$/, "/**"), { dot: true, windows: false }).source;
  const expression = once(() => new RegExp(globs.map(sourceOf).join("|")));
  return (text) => globs.length > 0 && expression().test(text);
}
