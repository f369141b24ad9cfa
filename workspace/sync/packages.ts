import { debugLog } from "../../common/debug.ts";
import { isFolderPath, parentOf } from "../fs/names.ts";
import { ChangedMeanwhile, type Tree } from "../fs/tree.ts";
import type { Stat } from "../fs/version.ts";
import type { Journal } from "../history/journal.ts";
import { describeFailure } from "../history/writer.ts";
import { hasSecretName, isSettingsFile, withoutSecrets } from "../rules/secrets.ts";
import { type StoredCheckout, saveCheckout } from "../state/checkouts.ts";
import type { Connection } from "./connection.ts";
import type { SyncContext } from "./context.ts";
import { Sender } from "./sender.ts";
import { fetchItems, inBatches, keepUnlessDisconnected } from "./transfer.ts";

const debug = debugLog("workspace");

/** Build tools write the values of `.env` into these. */
const CACHE = /\/node_modules\/\.(cache|vite|vite-temp)\/$/;

/**
 * Gives the checkout its own copy of folders of installed packages, which from then on do not
 * cross. A copy that was cut short is finished by the next run.
 */
export async function copyPackageFolders(
  context: SyncContext,
  checkout: StoredCheckout,
  fresh: readonly string[],
): Promise<void> {
  const { record } = checkout;
  const folders = [...new Set([...(record.uncopiedPackages ?? []), ...fresh])];
  if (folders.length === 0) return;
  record.uncopiedPackages = folders;
  saveCheckout(checkout);
  for (const folder of folders) await copyPackages(context, folder);
  record.uncopiedPackages = undefined;
}

async function copyPackages(context: SyncContext, top: string): Promise<void> {
  const { tree, record } = context;
  const sender = new Sender(context.inside(), true);
  const secretIds = new Set(record.secretIds);
  let failure: Error | undefined;
  const onDone = (outcome: string | Error): void => {
    const isThereAlready = outcome instanceof ChangedMeanwhile;
    if (outcome instanceof Error && !isThereAlready) failure ??= outcome;
  };

  async function copyFolder(folder: string): Promise<void> {
    for (const [name, stat] of tree.list(folder) ?? []) {
      const path = folder + name;
      if (stat.kind === "git" || stat.kind === "too-long" || CACHE.test(`/${path}`)) continue;
      if (isFolderPath(name)) {
        await copyFolder(path);
        continue;
      }
      const item = await tree.read(path, stat).catch(debug.dropped(`read ${path}`));
      // Packages are public, and many have keys for their tests. Only the user's own secrets stay
      // out.
      if (!item || secretIds.has(item.version.id)) continue;
      if (name.startsWith(".env") && hasSecretName(name)) continue;
      const { content } = item;
      const isSettings = Buffer.isBuffer(content) && isSettingsFile(path);
      if (!isSettings || withoutSecrets(path, content) === content)
        await sender.add({ path, item, onDone });
    }
  }

  await copyFolder(top).catch((error) => onDone(keepUnlessDisconnected(error)));
  await sender.finish();
  if (failure) {
    const why = describeFailure(failure);
    context.notify(
      `${tree.locate(top)} was not copied whole: ${why}. Install the packages inside.`,
      "both",
    );
  }
}

/** Fetches a file or folder that does not cross, and holds it in a run's record for `apply`. */
export async function holdForApply(
  inside: Connection,
  tree: Tree,
  journal: Journal,
  top: string,
): Promise<void> {
  const wanted: [string, Stat][] = [];
  const folders = [parentOf(top)];
  for (const folder of folders) {
    const [listing] = await inside.ask("list", { folders: [folder] });
    for (const [name, stat] of Array.isArray(listing) ? listing : []) {
      const path = folder + name;
      if (stat.kind === "git" || stat.kind === "too-long" || !`${path}/`.startsWith(`${top}/`))
        continue;
      if (isFolderPath(path)) folders.push(path);
      else wanted.push([path, stat]);
    }
  }
  for (const batch of inBatches(wanted, ([, { size }]) => size)) {
    for (const [path, item] of await fetchItems(inside, journal.versions, batch)) {
      if (item instanceof Error) throw item;
      await journal.versions.put(item);
      const versions = { before: (await tree.find(path))?.version, after: item.version };
      const reason = "it is in a package folder";
      journal.append({ type: "held", root: tree.root, path, ...versions, kind: "review", reason });
    }
  }
}
