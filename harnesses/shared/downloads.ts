import type { Download } from "./recipe.ts";

/** Digests, by a package's name and version or by an archive's address. */
type Lock = Readonly<Record<string, string>>;

/** An npm tarball, with its digest where `lock` has one. */
export function npmDownload(file: string, spec: string, lock: Lock): Download[] {
  return [{ file, source: { npm: spec }, integrity: lock[spec] }];
}

/** A vendor's archive, with its digest where `lock` has one. Otherwise the user supplies it. */
export function archiveDownload(file: string, url: string, lock: Lock = {}): Download[] {
  return [{ file, source: { url }, integrity: lock[url] }];
}

/** The architectures as `uname -m` spells them. */
export const MACHINES = { x64: "x86_64", arm64: "aarch64" } as const;
