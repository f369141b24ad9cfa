import { inspect } from "./paths.ts";

/** A tool makes these again from the files beside them, so nothing is lost with one. */
export const CACHE_FOLDERS = ["__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache"];

const BY_NAME = new Set([
  ...["node_modules", ".pnpm-store", ".next", ".nuxt", ".turbo", ".svelte-kit", ".parcel-cache"],
  ...[".venv", ".tox", ".nox", ".gradle"],
  ...CACHE_FOLDERS,
]);

/**
 * Whether a folder holds installed packages or a tool's cache, which each side keeps for itself.
 */
export function isPackageFolder(parent: string, name: string): boolean {
  const hasAny = (...paths: string[]): boolean =>
    paths.some((path) => inspect(`${parent}/${path}`));
  if (name === "target") return hasAny("Cargo.toml", "pom.xml", "target/CACHEDIR.TAG");
  if (BY_NAME.has(name)) return true;
  // A Python environment can have any name.
  if (/env|conda/i.test(name) && hasAny(`${name}/conda-meta`)) return true;
  return hasAny(`${name}/pyvenv.cfg`);
}

/** Whether a path may be such a folder or lie in one, judging by its names alone. */
export function isInPackageFolder(path: string): boolean {
  return path.split("/").some((name) => BY_NAME.has(name) || /^target$|env|conda/i.test(name));
}
