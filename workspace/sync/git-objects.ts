// Moves git's objects, and those of LFS, between a repository of the user's and the checkout's.
import { createHash, randomUUID } from "node:crypto";
import { constants, copyFileSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { streamFile } from "../fs/tree.ts";
import { lfsPath, listLfsObjects } from "../git/lfs.ts";
import { presentObjects, startPack } from "../git/objects.ts";
import type { Git } from "../git/run.ts";
import { returnToOwner } from "../git/write-state.ts";
import type { SyncContext } from "./context.ts";
import { downloadFromHistory, uploadToHistory } from "./transfer.ts";

/** Gives the history inside what `wanted` needs. It may have any of `candidates` already. */
export async function sendObjects(
  context: SyncContext,
  git: Git,
  repo: string,
  ids: { wanted: string[]; candidates: string[]; isWhole: boolean },
): Promise<void> {
  const inside = context.inside();
  if (ids.wanted.length === 0) return;
  const asked = [...new Set([...ids.wanted, ...ids.candidates])];
  const known = new Set(ids.isWhole ? [] : await inside.ask("findObjects", { repo, ids: asked }));
  const missing = await presentObjects(
    git,
    ids.wanted.filter((id) => !known.has(id)),
  );
  if (missing.length === 0) return;
  const name = `${randomUUID()}.tmp`;
  const { output, finished } = await startPack(git, missing, [...known]);
  await Promise.all([uploadToHistory(inside, name, output), finished]);
  await inside.ask("addPack", { repo, name });
}

/** Fetches the objects that `wanted` needs beyond `known`, as a pack in the run's store. */
export async function fetchPack(
  context: SyncContext,
  repo: string,
  ids: { wanted: string[]; known: string[] },
): Promise<string> {
  const inside = context.inside();
  const name = `${randomUUID()}.tmp`;
  await inside.ask("makePack", { repo, name, ...ids });
  const file = context.journal.versions.newDraft();
  try {
    await downloadFromHistory(inside, { name, removeAtEnd: true }, file);
  } catch (error) {
    rmSync(file, { force: true });
    throw error;
  }
  return file;
}

/**
 * Gives each side the LFS objects that only the other has. Those from inside must match their ids.
 */
export async function exchangeLfsObjects(context: SyncContext, commonDir: string): Promise<void> {
  const inside = context.inside();
  const started = Date.now();
  const [onHost, inHistory] = [
    new Set(listLfsObjects(commonDir)),
    new Set(await inside.ask("listLfs", {})),
  ];
  for (const id of [...onHost].filter((one) => !inHistory.has(one))) {
    const name = `${randomUUID()}.tmp`;
    await uploadToHistory(inside, name, streamFile(join(commonDir, lfsPath(id))));
    await inside.ask("putHistory", { name, as: lfsPath(id) });
  }
  const fresh =
    context.record.use.mode === "read-only" ? [] : [...inHistory].filter((one) => !onHost.has(one));
  for (const id of fresh) {
    const draft = context.journal.versions.newDraft();
    try {
      await downloadFromHistory(inside, { name: lfsPath(id), removeAtEnd: false }, draft);
      if ((await sha256Of(draft)) !== id) continue;
      const path = join(commonDir, lfsPath(id));
      mkdirSync(dirname(path), { recursive: true });
      copyFileSync(draft, `${path}.tmp`, constants.COPYFILE_FICLONE);
      renameSync(`${path}.tmp`, path);
    } finally {
      rmSync(draft, { force: true });
    }
  }
  if (fresh.length > 0) returnToOwner(commonDir, started);
}

async function sha256Of(file: string): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of streamFile(file)) hash.update(chunk);
  return hash.digest("hex");
}
