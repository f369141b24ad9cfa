import { readFileSync } from "node:fs";
import { shellQuote } from "../../common/text.ts";
import { listingCommand, listingFile, parseListing } from "./listing.ts";
import { MAX_BYTES_IN_FLIGHT } from "./pace.ts";
import type { SyncedFolder } from "./remote-run.ts";
import { SafeExtractor } from "./safe-extractor.ts";
import { OPENSHELL_SCRIPTS, runInside, type SshTarget, streamFromInside } from "./ssh.ts";

const PACK_NAMED_FILES =
  "--format=gnu --hard-dereference --no-recursion --null --verbatim-files-from -cf - -T -";

/** Ends the agent, and brings back what it changed in each folder. It is safe to repeat. */
export async function downloadChanges(target: SshTarget, folders: SyncedFolder[]): Promise<void> {
  const downloads = folders.map((folder, index) => downloadFolder(target, folder, index));
  // Let all of them end before one's failure leads to another try.
  await Promise.allSettled(downloads);
  await Promise.all(downloads);
}

async function downloadFolder(
  target: SshTarget,
  folder: SyncedFolder,
  index: number,
): Promise<void> {
  const before = parseListing(readFileSync(listingFile(target, index)));
  const haltAndList = `${OPENSHELL_SCRIPTS}/halt && ${listingCommand(folder)}`;
  const now = parseListing(await runInside(target, haltAndList));
  const hasChanged = (path: string): boolean => before.get(path) !== now.get(path);
  const changed = [...now.keys()].filter((path) => path !== "." && hasChanged(path));

  const extractor = new SafeExtractor(folder.local);
  // Remove first, for a name that changed only in letter case.
  for (const path of before.keys()) {
    if (!now.has(path)) extractor.remove(path);
  }
  const pack = `tar -C ${shellQuote(folder.inside)} ${PACK_NAMED_FILES}`;
  for (const paths of inBatches(changed)) {
    const names = Buffer.from(paths.map((path) => `${path}\0`).join(""), "latin1");
    const arrived = await streamFromInside(target, pack, names, (tar) => extractor.unpack(tar));
    if (paths.some((path) => !arrived.has(path))) {
      throw new Error("Some of the sandbox's files did not arrive.");
    }
  }
  extractor.finish();
}

/** Splits paths into lists that need no pacing, which an earlier release's sandbox cannot do. */
function* inBatches(paths: string[]): Generator<string[]> {
  let batch: string[] = [];
  let bytes = 0;
  for (const path of paths) {
    if (bytes + path.length + 1 > MAX_BYTES_IN_FLIGHT) {
      yield batch;
      batch = [];
      bytes = 0;
    }
    batch.push(path);
    bytes += path.length + 1;
  }
  if (batch.length > 0) yield batch;
}
