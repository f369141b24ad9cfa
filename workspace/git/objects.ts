import { createWriteStream } from "node:fs";
import { open } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { debugLog } from "../../common/debug.ts";
import type { Env } from "../../common/paths.ts";
import { streamFile } from "../fs/tree.ts";
import { type Git, type GitProcess, joinInput } from "./run.ts";
import { returnToOwner } from "./write-state.ts";

const debug = debugLog("git");

/** As in `git fetch`, fewer objects than this are stored loose, so that packs do not pile up. */
const UNPACK_LIMIT = 100;

/** Those of `ids` that the repository has. */
export async function presentObjects(
  git: Git,
  ids: readonly string[],
  env?: Env,
): Promise<string[]> {
  if (ids.length === 0) return [];
  const input = joinInput(ids, "\n");
  const lines = await git.lines(["cat-file", "--batch-check=%(objectname)"], { input, env });
  return lines.filter((line) => !line.includes(" "));
}

/** Packs what `wanted` needs, less what a repository that has `known` has already. */
export async function startPack(
  git: Git,
  wanted: readonly string[],
  known: readonly string[],
): Promise<GitProcess> {
  const stops = (await presentObjects(git, known)).map((id) => `^${id}`);
  const options = ["--revs", "--stdout", "-q", "--delta-base-offset", "--missing=allow-promisor"];
  return git.start(["pack-objects", ...options], { input: joinInput([...wanted, ...stops], "\n") });
}

export async function packToFile(
  git: Git,
  wanted: readonly string[],
  known: readonly string[],
  file: string,
): Promise<void> {
  const { output, finished } = await startPack(git, wanted, known);
  await Promise.all([pipeline(output, createWriteStream(file)), finished]);
}

/** Adds a pack from a checkout. Git checks each object, and that all it refers to is there. */
export async function admitPack(git: Git, file: string): Promise<void> {
  const started = Date.now();
  const isSmall = (await countObjects(file)) < UNPACK_LIMIT;
  const command = isSmall ? ["unpack-objects", "-q"] : ["index-pack", "--stdin"];
  try {
    await git.run([...command, "--strict"], { input: streamFile(file) });
  } finally {
    returnToOwner(git.repo.commonDir, started);
  }
}

/** Adds a pack of the user's own history, whose old commits may not pass git's checks. */
export async function addTrustedPack(git: Git, file: string, env: Env): Promise<void> {
  if ((await countObjects(file)) < UNPACK_LIMIT) {
    // With `--strict` a commit is written only after all that it refers to.
    const isAdded = await git
      .run(["unpack-objects", "-q", "--strict"], { input: streamFile(file), env })
      .catch(debug.dropped("unpack objects"));
    if (isAdded) return;
  }
  await git.run(["index-pack", "--stdin"], { input: streamFile(file), env });
}

/** The content of each blob that the repository has, by id. */
export async function readBlobs(git: Git, ids: readonly string[]): Promise<Map<string, Buffer>> {
  const blobs = new Map<string, Buffer>();
  if (ids.length === 0) return blobs;
  const output = await git.run(["cat-file", "--batch"], { input: joinInput(ids, "\n") });
  for (let at = 0; at < output.length; ) {
    const start = output.indexOf("\n", at) + 1;
    const [id = "", kind, size] = output.toString("latin1", at, start - 1).split(" ");
    at = size === undefined ? start : start + Number(size) + 1;
    if (kind === "blob") blobs.set(id, output.subarray(start, at - 1));
  }
  return blobs;
}

export async function isAncestor(git: Git, older: string, newer: string): Promise<boolean> {
  const answer = await git
    .run(["merge-base", "--is-ancestor", older, newer])
    .catch(debug.dropped(`${older} is not known to lead to ${newer}`));
  return answer !== undefined;
}

async function countObjects(pack: string): Promise<number> {
  const file = await open(pack);
  try {
    const { buffer } = await file.read(Buffer.alloc(12), 0, 12, 0);
    return buffer.readUInt32BE(8);
  } finally {
    await file.close();
  }
}
