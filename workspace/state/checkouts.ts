import { randomBytes } from "node:crypto";
import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import * as z from "zod";
import { readState, writeState } from "../../common/files.ts";
import { inspect, realPath } from "../fs/paths.ts";
import { namesIn, projectFolder, projectsFolder, removeFolder } from "./folders.ts";
import { isLocked, tryLock } from "./lock.ts";

/**
 * Where a checkout is. A run can take over an earlier one's checkout only if all of this is the
 * same.
 */
const placeSchema = z.object({
  /** The folder on the host, and its path in the sandbox. */
  root: z.string(),
  inside: z.string(),
  /** The part of the root that the agent is given: "" for all of it, or a subfolder. */
  scope: z.string(),
  /** Where other mounts lie in it, relative to the root. */
  mountPoints: z.array(z.string()),
  /** The engine or gateway. */
  backend: z.object({ name: z.string(), identity: z.string() }),
  user: z.object({ uid: z.number(), gid: z.number() }),
  /** The folder in the state folder that stands for the history that it shares. */
  history: z.string(),
  historyInside: z.string(),
  /** It outlasts its sandbox, in a volume. */
  isKept: z.boolean(),
});

/**
 * What one run asks of a checkout. It is all that is needed to finish for a run that was killed.
 */
const useSchema = z.object({
  id: z.string(),
  name: z.string(),
  project: z.string(),
  /** `live`: changes come out at once. `copy`: on `apply`. `read-only`: never. */
  mode: z.enum(["live", "copy", "read-only"]),
  unmask: z.array(z.string()),
  /** Absolute paths that do not cross at all, and those whose changes always wait for `apply`. */
  excluded: z.array(z.string()),
  trusted: z.array(z.string()),
});

const repoSchema = z.object({
  /** The state that both sides last agreed on. */
  base: z.record(z.string(), z.string()),
  /** While both fingerprints are as these, nothing has changed. */
  host: z.string().optional(),
  inside: z.string().optional(),
  sources: z.array(z.string()),
  obeyed: z.array(z.string()),
  signs: z.boolean(),
});

const checkoutSchema = z.object({
  version: z.literal(1),
  place: placeSchema,
  /** The latest run, and the image that it ran in. */
  use: useSchema,
  imageId: z.string().optional(),
  /** Set from when an agent may write until all its work has been fetched. */
  isOpen: z.boolean(),
  /** The content ids of hidden files, by which a copy under another name is known. */
  secretIds: z.array(z.string()),
  /** The symlinks with the name of a secret file, by `./` and the path of their target. */
  secretLinks: z.record(z.string(), z.string()).optional(),
  /** The package folders whose first copy is not complete. */
  uncopiedPackages: z.array(z.string()).optional(),
  /** How many merge bases were needed when they were last counted. */
  keptBases: z.number().optional(),
  /** By the folder that holds the `.git`, after `./`. */
  repos: z.record(z.string(), repoSchema),
});

export type CheckoutPlace = z.output<typeof placeSchema>;
export type CheckoutUse = z.output<typeof useSchema>;
export type RepoRecord = z.output<typeof repoSchema>;
export type CheckoutRecord = z.output<typeof checkoutSchema>;

/**
 * What the host keeps about one checkout. The files themselves are in the sandbox or its volume.
 */
export interface StoredCheckout {
  folder: string;
  record: CheckoutRecord;
}

/** A checkout that this process has to itself. */
export interface Checkout extends StoredCheckout {
  release(): void;
}

/**
 * Takes a free checkout of this place, or begins a new one. One with unfetched work is not free.
 */
export function takeCheckout(stateDir: string, place: CheckoutPlace, use: CheckoutUse): Checkout {
  const parent = join(projectFolder(stateDir, place.root), "checkouts");
  mkdirSync(place.history, { recursive: true, mode: 0o700 });
  const isSamePlace = ({ record }: StoredCheckout): boolean =>
    JSON.stringify(record.place) === JSON.stringify(placeSchema.parse(place));
  for (const stored of place.isKept ? checkoutsIn(parent).filter(isSamePlace) : []) {
    const checkout = lockCheckout(stored);
    if (checkout && !checkout.record.isOpen) return checkout;
    checkout?.release();
  }
  const folder = join(parent, randomBytes(8).toString("hex"));
  const release = tryLock(folder);
  if (!release) throw new Error(`${folder} is taken`);
  const record: CheckoutRecord = {
    version: 1,
    place,
    use,
    isOpen: false,
    secretIds: [],
    repos: {},
  };
  saveCheckout({ folder, record });
  return { folder, record, release };
}

/** `undefined` if a live process has it. */
export function lockCheckout({ folder }: StoredCheckout): Checkout | undefined {
  const release = tryLock(folder);
  const record = release && readState(recordFile(folder), checkoutSchema);
  if (record) return { folder, record, release };
  release?.();
  return undefined;
}

export function saveCheckout({ folder, record }: StoredCheckout): void {
  // This index lets every command find the open ones without reading each project's records.
  const link = join(folder, "../../../../open", basename(folder));
  if (record.isOpen && !inspect(link)) {
    mkdirSync(dirname(link), { recursive: true, mode: 0o700 });
    symlinkSync(relative(dirname(link), folder), link);
  }
  writeState(recordFile(folder), record);
  if (!record.isOpen) rmSync(link, { force: true });
}

/** The checkouts in which an agent may have written something that has not been fetched. */
export function openCheckouts(stateDir: string): StoredCheckout[] {
  const index = join(dirname(projectsFolder(stateDir)), "open");
  return namesIn(index).flatMap((name) => {
    const folder = realPath(join(index, name));
    const record = readState(recordFile(folder), checkoutSchema);
    return record?.isOpen ? [{ folder, record }] : [];
  });
}

export function listCheckouts(stateDir: string): StoredCheckout[] {
  const all = projectsFolder(stateDir);
  return namesIn(all).flatMap((name) => checkoutsIn(join(all, name, "checkouts")));
}

/** The checkouts whose host process ended before it had fetched the agent's work. */
export function abandonedCheckouts(stateDir: string): StoredCheckout[] {
  return openCheckouts(stateDir).filter(({ folder }) => !isLocked(folder));
}

/** The folder that stands for the history of one repository. */
export function historyFolder(stateDir: string, repository: string, uid: number): string {
  return join(projectFolder(stateDir, repository), `git-history-${uid}`);
}

/**
 * Forgets the idle checkouts that `isUnwanted` picks, and the histories that no checkout is left to
 * use. Their volumes then belong to nothing, and the engine's clean-up removes them.
 */
export function dropCheckouts(
  stateDir: string,
  isUnwanted: (checkout: StoredCheckout) => boolean,
  dryRun = false,
): StoredCheckout[] {
  const unwanted = listCheckouts(stateDir).filter(
    (one) => !isLocked(one.folder) && isUnwanted(one),
  );
  if (dryRun) return unwanted;
  const dropped = unwanted.filter((one) => tryLock(one.folder));
  for (const checkout of dropped) removeCheckout(checkout);
  const used = listCheckouts(stateDir).map(({ record }) => record.place.history);
  for (const { history } of dropped.map(({ record }) => record.place)) {
    const isOurs = dirname(dirname(history)) === projectsFolder(stateDir);
    if (isOurs && !used.includes(history)) removeFolder(history);
  }
  return dropped;
}

export function removeCheckout({ folder }: StoredCheckout): void {
  rmSync(join(folder, "../../../../open", basename(folder)), { force: true });
  removeFolder(folder);
}

/** When a run last used a checkout, in milliseconds since 1970. */
export function lastUseOf({ folder }: StoredCheckout): number {
  return inspect(recordFile(folder))?.mtimeMs ?? 0;
}

function checkoutsIn(parent: string): StoredCheckout[] {
  return namesIn(parent).flatMap((name) => {
    const folder = join(parent, name);
    const record = readState(recordFile(folder), checkoutSchema);
    return record ? [{ folder, record }] : [];
  });
}

function recordFile(folder: string): string {
  return join(folder, "checkout.json");
}
