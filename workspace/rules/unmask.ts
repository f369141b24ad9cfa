import { relative, resolve } from "node:path";
import picomatch from "picomatch";
import { isWithin, isWithinAny, realPath } from "../fs/paths.ts";

/**
 * Makes the test of whether `--unmask` names an absolute path: by path, folder, bare name or glob.
 */
export function unmaskMatcher(
  patterns: readonly string[],
  project: string,
): (path: string) => boolean {
  const globs = patterns.filter(Boolean).map((pattern) => pattern.replace(/\/+$/, "") || "/");
  if (globs.length === 0) return () => false;
  const anchored = globs.map((glob) => (glob.includes("/") ? glob : `**/${glob}`));
  const matches = picomatch(
    anchored.flatMap((glob) => [glob, `${glob}/**`]),
    { dot: true },
  );
  const named = globs.map((glob) => realPath(resolve(project, glob)));
  return (path) =>
    isWithinAny(named, path) || matches(isWithin(project, path) ? relative(project, path) : path);
}
