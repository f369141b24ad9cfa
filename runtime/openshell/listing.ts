import { join } from "node:path";
import { shellQuote } from "../../common/text.ts";
import type { SyncedFolder } from "./remote-run.ts";
import type { SshTarget } from "./ssh.ts";

/**
 * Maps each path (`.`, `./a` and so on) to a text that changes whenever the file does. A path is a
 * string of its bytes, as Latin-1.
 */
export type FileListing = Map<string, string>;

const END = "end";

export const EMPTY_LISTING = Buffer.from(END);

const MAKE_READABLE = String.raw`\( -type d ! -executable -o ! -type l ! -readable \) -exec chmod u+rX {} \;`;
const PRINT_ENTRY = String.raw`\( -type f -o -type d -o -type l \) -printf '%y:%i:%C@ %p\0'`;

/** Makes the command that lists a folder's files, folders and links, and makes them readable. */
export function listingCommand({ inside, except }: SyncedFolder): string {
  const skipped = except.map((name) => {
    const pattern = `./${name.replace(/[*?[\\]/g, "\\$&")}`;
    return `-path ${shellQuote(pattern)} -prune -o `;
  });
  const top = shellQuote(inside);
  const find = String.raw`find . ${skipped.join("")}\( ${MAKE_READABLE} , ${PRINT_ENTRY} \)`;
  // Fail for a folder that is gone, and do not take it for empty: the agent may have moved it.
  return `{ [ -x ${top} ] || chmod u+rx ${top}; } && cd ${top} && ${find} && printf ${END}`;
}

/** Parses that command's output. It refuses one that was cut short, which looks like deletions. */
export function parseListing(output: Buffer): FileListing {
  const entries = output.toString("latin1").split("\0");
  if (entries.pop() !== END) throw new Error("The list of the sandbox's files was cut short.");
  const listing: FileListing = new Map();
  for (const entry of entries) {
    const space = entry.indexOf(" ");
    listing.set(entry.slice(space + 1), entry.slice(0, space));
  }
  return listing;
}

/** The file with the listing of the record's folder number `index`, from just after the upload. */
export function listingFile({ folder }: SshTarget, index: number): string {
  return join(folder, `manifest-${index}`);
}
