import { readdirSync } from "node:fs";
import { Readable } from "node:stream";
import { writeAtomically } from "../../common/files.ts";
import { INSIDE } from "../../common/inside.ts";
import type { StateFolder } from "../../common/state-folder.ts";
import { shellQuote } from "../../common/text.ts";
import { EMPTY_LISTING, listingCommand, listingFile, parseListing } from "./listing.ts";
import { packWithTar, type TarStream } from "./pack.ts";
import { type PendingWork, type SyncedFolder, saveRemoteRun } from "./remote-run.ts";
import { retryOnGateway } from "./retry.ts";
import { runInside, type SshTarget } from "./ssh.ts";

export interface FolderUpload extends SyncedFolder {
  /** Commands to run inside before the folder counts as unchanged. */
  fixUps?: string[];
}

/** The folders that go in, and whose changes must come back. */
export type UploadPlan = PendingWork & { trees: FolderUpload[] };

/**
 * Files that only go in. `folder` holds each of `tops`, folders of the sandbox, at its full path.
 */
export interface OneWayFiles {
  folder: string;
  tops: string[];
}

/** Uploads files. From then on, the sandbox is not deleted before the plan's folders are back. */
export async function uploadWork(
  state: StateFolder,
  target: SshTarget,
  plan: UploadPlan,
  oneWay?: OneWayFiles,
): Promise<void> {
  const { trees, marker } = plan;
  const needed = trees.filter((folder) => !isEmptyHome(folder));

  async function uploadFolder(folder: FolderUpload, index: number): Promise<void> {
    let listing: Buffer = EMPTY_LISTING;
    // Send the one-way files with the first folder, since each command inside is slow to start.
    if (folder === needed[0]) listing = await send(target, folder, oneWay);
    else if (needed.includes(folder)) listing = await send(target, folder);
    // This throws if the listing was cut short.
    parseListing(listing);
    writeAtomically(listingFile(target, index), listing);
  }

  const uploads: Promise<unknown>[] = trees.map((folder, index) =>
    retryOnGateway(() => uploadFolder(folder, index)),
  );
  if (oneWay && needed.length === 0) {
    uploads.push(retryOnGateway(() => send(target, undefined, oneWay)));
  }
  await Promise.all(uploads);
  if (trees.length === 0) return;
  target.record.work = plan;
  saveRemoteRun(state, target.record);
  if (marker) writeAtomically(marker, "");
}

function isEmptyHome({ local, inside }: SyncedFolder): boolean {
  return inside === INSIDE.home && readdirSync(local).length === 0;
}

/** Copies a folder, one-way files or both in with one command, and returns the folder's listing. */
async function send(
  target: SshTarget,
  folder?: FolderUpload,
  oneWay?: OneWayFiles,
): Promise<Buffer> {
  const top = shellQuote(folder?.inside ?? INSIDE.home);
  // A folder's names begin with a dot. Those of the one-way files become absolute again.
  const unpack = `tar -xpf - --ignore-zeros --absolute-names --transform 's,^[^.],/&,S' -C ${top}`;
  const commands = [`mkdir -p ${top}`, unpack];
  const archives: TarStream[] = [];
  if (folder) {
    archives.push(packWithTar(target.env, folder.local, ["."], folder.except));
    commands.push(...(folder.fixUps ?? []), listingCommand(folder));
  }
  if (oneWay) {
    const relativeTops = oneWay.tops.map((path) => path.slice(1));
    archives.push(packWithTar(target.env, oneWay.folder, relativeTops));
  }
  const [listing] = await Promise.all([
    runInside(target, commands.join(" && "), Readable.from(concatenate(archives))),
    ...archives.map(({ packed }) => packed),
  ]);
  return listing;
}

async function* concatenate(archives: TarStream[]): AsyncGenerator<Buffer> {
  for (const { bytes } of archives) yield* bytes;
}
