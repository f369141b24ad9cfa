import { execFile } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { handOver, inspect, isWithin, isWithinAny, peek } from "./fs/paths.ts";
import { withoutCredentials } from "./git/config.ts";
import { filtered, freeze, trackedAmong } from "./git/tracked.ts";
import type { Layout } from "./layout/layout.ts";
import { compare } from "./snapshot/compare.ts";
import type { Snapshot } from "./snapshot/format.ts";
import { restore } from "./snapshot/restore.ts";
import type { Store } from "./snapshot/store.ts";
import { removeFolder } from "./state/folders.ts";

/** Makes the folders that a container can mount while they are still being filled. */
export function prepareCopy(base: string, { own, extra }: Layout): void {
  for (const { source } of own) mkdirSync(base + source, { recursive: true, mode: 0o700 });
  // Mount points that the engine would otherwise make while we write.
  for (const { source, target } of extra) {
    const isInside = own.some((root) => isWithin(root.target, target));
    if (isInside && inspect(source)?.isDirectory()) mkdirSync(base + target, { recursive: true });
  }
}

/** Fills a run's copy from its snapshot. Secret files and credentials in git's config are left out. */
export async function fillCopy(
  store: Store,
  snapshot: Snapshot,
  base: string,
  layout: Layout,
): Promise<void> {
  const roots = layout.own.map(({ source }) => source);
  const absent = [
    ...layout.secrets,
    ...layout.extra.map(({ target }) => target).filter((path) => isWithinAny(roots, path)),
  ];
  const isCopied = (path: string): boolean =>
    isWithinAny(roots, path) && !isWithinAny(absent, path);
  const changes = compare(store, { ...snapshot, bundles: [] }, snapshot).filter(({ path }) =>
    isCopied(path),
  );
  restore(store, changes, base);
  for (const { path, to } of changes) if (to?.kind === "folder") handOver(base + path, to);
  for (const folder of layout.rebuildable.filter(
    (path) => isCopied(path) && snapshot.skipped.includes(path),
  )) {
    await promisify(execFile)("/bin/cp", ["-PRp", folder, base + folder]);
  }
  for (const path of layout.secrets.filter((one) => isWithinAny(layout.rebuildable, one)))
    removeFolder(base + path);
  for (const gitDir of layout.gitDirs.filter(isCopied)) {
    const config = join(base + gitDir, "config");
    const text = inspect(config)?.isFile() ? (peek(config) ?? "") : "";
    if (withoutCredentials(text) !== text) writeFileSync(config, withoutCredentials(text));
  }
  // So that missing files are not committed as deletions, nor those of LFS or git-crypt without their filter.
  for (const repo of layout.repos.filter(
    ({ workTree, gitDir }) => isCopied(workTree) && isCopied(gitDir),
  )) {
    const missing = (await trackedAmong(repo, absent)).map(({ path }) => path);
    const paths = [...missing, ...(await filtered(repo, layout.tree))].map((path) => base + path);
    await freeze(
      {
        workTree: base + repo.workTree,
        gitDir: base + repo.gitDir,
        commonDir: base + repo.commonDir,
      },
      paths,
      true,
    );
  }
}
