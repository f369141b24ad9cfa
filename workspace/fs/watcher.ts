import { type FSWatcher, watch } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { debugLog } from "../../common/debug.ts";
import { codeOf } from "../../common/errors.ts";
import { parentOf } from "./names.ts";
import { native } from "./paths.ts";
import type { Tree } from "./tree.ts";

const debug = debugLog("workspace");

/** The kernel drops events without a word once 16,384 are waiting. */
const FLOOD_EVENTS = 8000;
const POLL_MS = 1000;

/** Tells which of a tree's folders may have changed. */
export class Watcher {
  readonly #tree: Tree;
  readonly #onChange: () => void;
  /** By folder, or by the absolute path of a folder of git's. */
  readonly #watches = new Map<string, FSWatcher | undefined>();
  /** The folders for which the system had no watch left. */
  readonly #polled = new Set<string>();
  #changed = new Set<string>();
  #events = 0;
  #poll?: NodeJS.Timeout;
  #recursive?: FSWatcher;

  constructor(tree: Tree, onChange: () => void) {
    this.#tree = tree;
    this.#onChange = onChange;
  }

  get isPolling(): boolean {
    return this.#polled.size > 0;
  }

  /** Watches the folder that is now at this path. Call it before the folder is listed. */
  add(folder: string): void {
    if (process.platform === "darwin") this.#addRecursively(folder);
    else this.#watch(folder, this.#tree.locate(folder), () => this.mark(folder));
  }

  /** Watches a folder of git's, whose changes only call `onChange`. */
  addTrigger(place: string): void {
    this.#watch(place, place, this.#onChange);
  }

  remove(folder: string): void {
    this.#watches.get(folder)?.close();
    this.#watches.delete(folder);
    this.#polled.delete(folder);
  }

  mark(folder: string): void {
    this.#changed.add(folder);
    this.#onChange();
  }

  /** The folders in which anything was written between the last call and this one. */
  async take(): Promise<string[]> {
    // Two turns of the event loop, so that it has read every event that the kernel holds now.
    await setImmediate();
    await setImmediate();
    const unsure = this.#events > FLOOD_EVENTS ? this.#watches.keys() : this.#polled;
    const folders = new Set([...this.#changed, ...unsure]);
    this.#changed = new Set();
    this.#events = 0;
    return [...folders].filter((folder) => !folder.startsWith("/"));
  }

  close(): void {
    for (const folder of [...this.#watches.keys()]) this.remove(folder);
    this.#recursive?.close();
    clearInterval(this.#poll);
  }

  #watch(key: string, place: string, onEvent: () => void): void {
    const earlier = this.#watches.get(key);
    this.#watches.delete(key);
    this.#polled.delete(key);
    try {
      const watcher = watch(native(place), { persistent: false }, () => {
        this.#events++;
        onEvent();
      });
      this.#watches.set(key, watcher.on("error", onEvent));
    } catch (error) {
      debug.dropped(`watch ${place}`)(error);
      if (codeOf(error) === "ENOSPC" || codeOf(error) === "EMFILE") {
        this.#polled.add(key);
        this.#poll ??= setInterval(this.#onChange, POLL_MS).unref();
      }
    }
    earlier?.close();
  }

  /** macOS reports on a whole tree at once, and restarts its stream for each further watch. */
  #addRecursively(folder: string): void {
    this.#watches.set(folder, undefined);
    this.#recursive ??= watch(
      this.#tree.root,
      { persistent: false, recursive: true },
      (_, path) => {
        const parent = parentOf(path ?? "");
        if (this.#watches.has(parent)) this.mark(parent);
      },
    ).on("error", debug.dropped(`watch ${this.#tree.root}`));
  }
}
