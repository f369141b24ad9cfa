import { Worker } from "node:worker_threads";
import { packagePath } from "../../common/paths.ts";

/** A folder and its names, joined by `/`: one string crosses between threads much faster than many. */
export type Job = [folder: string, names: string];

/** A folder, and the stamp of each of its shares. */
export type Stamped = [folder: string, stamps: string[]];

/** In a smaller tree, the survey is over before a thread has started. */
const WORTHWHILE_NAMES = 10_000;
const BATCH_NAMES = 1000;

/** Stamps a large tree's folders on a second thread. Nobody waits for it: the survey stamps whatever is missing. */
export class Stamper {
  /** Fills as the thread answers. */
  readonly stamped = new Map<string, string[]>();
  #worker: Worker | undefined;
  #jobs: Job[] = [];
  #names = 0;

  add(folder: string, names: readonly string[]): void {
    this.#jobs.push([folder, names.join("/")]);
    this.#names += names.length;
    if (this.#names < (this.#worker ? BATCH_NAMES : WORTHWHILE_NAMES)) return;
    this.#worker ??= this.#start();
    this.#worker.postMessage(this.#jobs.splice(0));
    this.#names = 0;
  }

  stop(): void {
    this.#worker?.terminate();
  }

  #start(): Worker {
    const worker = new Worker(packagePath("dist", "stamp.js"), { execArgv: [], env: {} });
    worker.on("error", () => {});
    worker.on("message", (batch: Stamped[]) => {
      for (const [folder, stamps] of batch) this.stamped.set(folder, stamps);
    });
    worker.unref();
    return worker;
  }
}
