import type { Expected } from "../fs/replace.ts";
import type { Item } from "../fs/version.ts";
import { BATCH_BYTES, type WriteRequest } from "../inside/protocol.ts";
import type { Connection } from "./connection.ts";
import { errorOf, uploadItem } from "./transfer.ts";

/** One write inside. No `item`: a removal. */
export interface Delivery {
  path: string;
  expected?: Expected;
  item?: Item;
  /** Called after a large file has been sent. Throws if it changed on the way. */
  verify?(): void;
  /** Gets the new stamp, or why the write was not made. */
  onDone(outcome: string | Error): void;
}

const MOST_QUEUED = 1000;

/** Gathers writes into messages, and prepares each message while the last one is being written. */
export class Sender {
  readonly #inside: Connection;
  readonly #isFilling: boolean;
  #queued: { request: WriteRequest; body?: Buffer; onDone: Delivery["onDone"] }[] = [];
  #queuedBytes = 0;
  #inFlight: Promise<unknown> = Promise.resolve();

  constructor(inside: Connection, isFilling: boolean) {
    this.#inside = inside;
    this.#isFilling = isFilling;
  }

  async add({ path, expected, item, verify, onDone }: Delivery): Promise<void> {
    const request = { path, expected, version: item?.version };
    const content = item?.content;
    if (item && !(Buffer.isBuffer(content) && content.length <= BATCH_BYTES)) {
      // A folder has one draft at a time, so no other write may come between.
      await this.finish();
      await uploadItem(this.#inside, path, item);
      verify?.();
      this.#queued.push({ request: { ...request, isUploaded: true }, onDone });
      return this.finish();
    }
    const body = Buffer.isBuffer(content) ? content : undefined;
    const isFull = this.#queuedBytes + (body?.length ?? 0) > BATCH_BYTES;
    if (isFull || this.#queued.length >= MOST_QUEUED) await this.#send();
    this.#queued.push({ request, body, onDone });
    this.#queuedBytes += body?.length ?? 0;
  }

  /** Resolves once every write has been answered. */
  async finish(): Promise<void> {
    await this.#send();
    await this.#settle(this.#inFlight);
  }

  async #send(): Promise<void> {
    const batch = this.#queued;
    if (batch.length === 0) return;
    this.#queued = [];
    this.#queuedBytes = 0;
    const earlier = this.#inFlight;
    const args = { items: batch.map(({ request }) => request), isFilling: this.#isFilling };
    const body = Buffer.concat(batch.flatMap((one) => one.body ?? []));
    this.#inFlight = this.#inside
      .ask("write", args, body)
      .then((results) => {
        for (const [at, { onDone }] of batch.entries()) {
          const result = results[at] ?? { error: "it was not answered" };
          onDone(typeof result === "string" ? result : errorOf(result));
        }
      })
      // Kept as a value until someone waits for it.
      .catch((error: unknown) => error);
    await this.#settle(earlier);
  }

  async #settle(answered: Promise<unknown>): Promise<void> {
    const failure = await answered;
    if (failure) throw failure;
  }
}
