import { readFileSync } from "node:fs";
import { shellQuote } from "../../common/text.ts";
import type { Tree } from "./claim.ts";
import { listCommand, manifestFile, parseManifest } from "./manifest.ts";
import { Mirror } from "./mirror.ts";
import { type Link, runInside, SCRIPTS, streamFrom } from "./ssh.ts";

const PACK =
  "--format=gnu --hard-dereference --no-recursion --null --verbatim-files-from -cf - -T -";

/** Ends the agent, and brings what it changed in each tree back. It is safe to repeat. */
export async function download(link: Link, trees: Tree[]): Promise<void> {
  const results = await Promise.allSettled(
    trees.map((tree, index) => downloadTree(link, tree, index)),
  );
  for (const result of results) if (result.status === "rejected") throw result.reason;
}

async function downloadTree(link: Link, tree: Tree, index: number): Promise<void> {
  const before = parseManifest(readFileSync(manifestFile(link, index)));
  const now = parseManifest(await runInside(link, `${SCRIPTS}/halt && ${listCommand(tree)}`));
  const changed = [...now]
    .filter(([path, state]) => before.get(path) !== state)
    .map(([path]) => path);
  const mirror = new Mirror(tree.local);
  // Removals come first, for a name that changed only in letter case.
  for (const path of before.keys()) if (!now.has(path)) mirror.remove(path);
  if (changed.some((path) => path !== ".")) {
    const names = Buffer.from(changed.map((path) => `${path}\0`).join(""), "latin1");
    const command = `tar -C ${shellQuote(tree.inside)} ${PACK}`;
    const arrived = await streamFrom(link, command, names, (archive) => mirror.unpack(archive));
    if (changed.some((path) => !arrived.has(path)))
      throw new Error("Some of the sandbox's files did not arrive.");
  }
  mirror.finish();
}
