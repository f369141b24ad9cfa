import picomatch from "picomatch";
import { once } from "../../common/once.ts";
import { type FileAccess, type FileOperation, OPERATIONS, type Zone } from "../facts.ts";
import type { GroupedFacts } from "./grouped-facts.ts";

/** An empty list puts no condition. */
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
}: FileMatch): (subject: GroupedFacts) => string | undefined {
  const [named, spared] = [matchPath(paths), matchPath(except)];
  const includes = (operation: FileOperation): boolean =>
    operations.includes(INCLUDES[operation] ?? operation);
  const wanted = new Set(
    operations.length > 0 ? [...operations, ...OPERATIONS.filter(includes)] : OPERATIONS,
  );
  const matches = (touch: FileAccess): boolean =>
    (zones.length === 0 || zones.includes(touch.zone)) &&
    (paths.length === 0 || named(touch)) &&
    !spared(touch);
  return ({ touches }) => {
    for (const [operation, group] of touches) {
      const touch = wanted.has(operation) ? group.find(matches) : undefined;
      if (touch) return `${operation} ${touch.path}`;
    }
    return undefined;
  };
}

/** As in .gitignore, a glob with no slash names a file in any folder, and a relative one starts at the project. */
function matchPath(globs: readonly string[]): (touch: FileAccess) => boolean {
  const kindOf = (glob: string): string =>
    glob.startsWith("./") ? "inner" : glob.includes("/") ? "path" : "name";
  const [isName, isPath, isInner] = ["name", "path", "inner"].map((kind) =>
    matchGlobs(globs.filter((glob) => kindOf(glob) === kind)),
  ) as [Test, Test, Test];
  return ({ path, relative }) =>
    isName(path.slice(path.lastIndexOf("/") + 1)) ||
    isPath(path) ||
    (relative !== undefined && (isPath(relative) || isInner(relative)));
}

type Test = (text: string) => boolean;

function matchGlobs(globs: readonly string[]): Test {
  const sourceOf = (glob: string): string =>
    picomatch.makeRe(glob.replace(/\/$/, "/**"), { dot: true, windows: false }).source;
  const expression = once(() => new RegExp(globs.map(sourceOf).join("|")));
  return (text) => globs.length > 0 && expression().test(text);
}
