import { join } from "node:path";
import { shellQuote } from "../../common/text.ts";
import type { SyncedFolder } from "./remote-run.ts";
import type { SshTarget } from "./ssh.ts";

/** By path (`.`, `./a` and so on), what changes whenever the file does. A name is a string of its bytes, as Latin-1. */
export type FileListing = Map<string, string>;

const END = "end";

export const NO_FILES = Buffer.from(END);

/** A command that lists a tree's files, folders and links. What is unreadable is first made readable. */
export function listCommand({ inside, except }: SyncedFolder): string {
  const skipped = except.map(
    (name) => `-path ${shellQuote(`./${name.replace(/[*?[\\]/g, "\\$&")}`)} -prune -o `,
  );
  const locked = String.raw`\( -type d ! -executable -o ! -type l ! -readable \) -exec chmod u+rX {} \;`;
  const kept = String.raw`\( -type f -o -type d -o -type l \) -printf '%y:%i:%C@ %p\0'`;
  const top = shellQuote(inside);
  const find = String.raw`find . ${skipped.join("")}\( ${locked} , ${kept} \)`;
  // A tree that is gone is not taken for an empty one: the agent may have moved it.
  return `{ [ -x ${top} ] || chmod u+rx ${top}; } && cd ${top} && ${find} && printf ${END}`;
}

/** A listing that was cut short would look like deletions, so it is refused. */
export function parseListing(listing: Buffer): FileListing {
  const lines = listing.toString("latin1").split("\0");
  if (lines.pop() !== END) throw new Error("The list of the sandbox's files was cut short.");
  return new Map(
    lines.map((line) => [line.slice(line.indexOf(" ") + 1), line.slice(0, line.indexOf(" "))]),
  );
}

/** The listing of the claim's tree number `index`, from just after the upload. */
export function listingFile({ folder }: SshTarget, index: number): string {
  return join(folder, `manifest-${index}`);
}
