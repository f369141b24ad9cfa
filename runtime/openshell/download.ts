import { readFileSync } from "node:fs";
import { shellQuote } from "../../common/text.ts";
import { listCommand, listingFile, parseListing } from "./listing.ts";
import type { SyncedFolder } from "./remote-run.ts";
import { SafeExtractor } from "./safe-extractor.ts";
import { OPENSHELL_SCRIPTS, runInside, type SshTarget, streamFrom } from "./ssh.ts";

const PACK =
  "--format=gnu --hard-dereference --no-recursion --null --verbatim-files-from -cf - -T -";

/** Ends the agent, and brings what it changed in each tree back. It is safe to repeat. */
export async function download(link: SshTarget, trees: SyncedFolder[]): Promise<void> {
  const results = await Promise.allSettled(
    trees.map((tree, index) => downloadTree(link, tree, index)),
  );
  for (const result of results) if (result.status === "rejected") throw result.reason;
}

async function downloadTree(link: SshTarget, tree: SyncedFolder, index: number): Promise<void> {
  const before = parseListing(readFileSync(listingFile(link, index)));
  const now = parseListing(
    await runInside(link, `${OPENSHELL_SCRIPTS}/halt && ${listCommand(tree)}`),
  );
  const changed = [...now]
    .filter(([path, state]) => before.get(path) !== state)
    .map(([path]) => path);
  const mirror = new SafeExtractor(tree.local);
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
