import { readdirSync } from "node:fs";
import { Readable } from "node:stream";
import { writeAtomically } from "../../common/files.ts";
import { INSIDE } from "../../common/inside.ts";
import type { StateFolder } from "../../common/state-folder.ts";
import { shellQuote } from "../../common/text.ts";
import { listCommand, listingFile, NO_FILES, parseListing } from "./listing.ts";
import { pack } from "./pack.ts";
import { type PendingWork, type SyncedFolder, saveRemoteRun } from "./remote-run.ts";
import { retry } from "./retry.ts";
import { runInside, type SshTarget } from "./ssh.ts";

/** `mend` is commands to run inside before the tree counts as unchanged. */
export type FolderUpload = SyncedFolder & { mend?: string[] };

export type UploadPlan = PendingWork & { trees: FolderUpload[] };

/** Files that only go in. `folder` holds each of `tops`, which are folders inside, at its full path. */
export interface OneWayFiles {
  folder: string;
  tops: string[];
}

/** Uploads a stage, and what must come back. From then on the sandbox is not removed before that has. */
export async function uploadWork(
  state: StateFolder,
  link: SshTarget,
  work: UploadPlan,
  stage?: OneWayFiles,
): Promise<void> {
  const { trees, marker } = work;
  const filled = trees.filter(
    ({ local, inside }) => inside !== INSIDE.home || readdirSync(local).length > 0,
  );
  const sendTree = async (tree: FolderUpload, index: number): Promise<void> => {
    // The stage goes along with a tree, since each command inside takes long to start.
    const listing = filled.includes(tree)
      ? await send(link, tree, tree === filled[0] ? stage : undefined)
      : NO_FILES;
    parseListing(listing);
    writeAtomically(listingFile(link, index), listing);
  };
  await Promise.all([
    ...trees.map((tree, index) => retry(() => sendTree(tree, index))),
    stage && filled.length === 0 && retry(() => send(link, undefined, stage)),
  ]);
  if (trees.length === 0) return;
  link.claim.work = work;
  saveRemoteRun(state, link.claim);
  if (marker) writeAtomically(marker, "");
}

/** Copies a tree, a stage or both in with one command, and returns the tree's listing. */
async function send(link: SshTarget, tree?: FolderUpload, stage?: OneWayFiles): Promise<Buffer> {
  const archives = [
    ...(tree ? [pack(link.env, tree.local, ["."], tree.except)] : []),
    ...(stage
      ? [
          pack(
            link.env,
            stage.folder,
            stage.tops.map((top) => top.slice(1)),
          ),
        ]
      : []),
  ];
  const top = shellQuote(tree?.inside ?? INSIDE.home);
  // A tree's names begin with a dot. The stage's become absolute again.
  const unpack = `tar -xpf - --ignore-zeros --absolute-names --transform 's,^[^.],/&,S' -C ${top}`;
  const commands = [
    `mkdir -p ${top}`,
    unpack,
    ...(tree ? [...(tree.mend ?? []), listCommand(tree)] : []),
  ];
  const input = Readable.from(inTurn(archives.map(({ bytes }) => bytes)));
  const [listing] = await Promise.all([
    runInside(link, commands.join(" && "), input),
    ...archives.map(({ packed }) => packed),
  ]);
  return listing;
}

async function* inTurn(streams: Readable[]): AsyncGenerator<Buffer> {
  for (const stream of streams) yield* stream;
}
