import { inspect } from "./paths.ts";

const BY_NAME = new Set([
  ...["node_modules", ".pnpm-store", ".next", ".nuxt", ".turbo", ".svelte-kit", ".parcel-cache"],
  ...["__pycache__", ".venv", ".tox", ".nox", ".mypy_cache", ".pytest_cache", ".ruff_cache"],
  ".gradle",
]);

/**
 * Whether a folder holds installed packages or a tool's cache, which each side keeps for itself.
 */
export function isPackageFolder(parent: string, name: string): boolean {
  const hasAny = (...paths: string[]): boolean =>
    paths.some((path) => inspect(`${parent}/${path}`));
  if (name === "target") return hasAny("Cargo.toml", "pom.xml", "target/CACHEDIR.TAG");
  if (/^(\.?env|venv)$/.test(name)) return hasAny(`${name}/pyvenv.cfg`);
  return BY_NAME.has(name);
}

/** Whether a path may be such a folder or lie in one, judging by its names alone. */
export function isInPackageFolder(path: string): boolean {
  return path.split("/").some((name) => BY_NAME.has(name) || /^(target|\.?env|venv)$/.test(name));
}
