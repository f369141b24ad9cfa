import type { ResultSlot } from "../protocols/protocol.ts";

const MAX_NOTES = 256;

/**
 * Sentences that are added to tool results on their way to the model. The agent sends its own copy
 * of a result in every later request, so each note is added again, and the prompt stays the same.
 */
export class ResultNotes {
  readonly #notes: { id?: string; text: string; note: string }[] = [];

  get isEmpty(): boolean {
    return this.#notes.length === 0;
  }

  add({ id, text }: ResultSlot, note: string): void {
    if (this.#notes.push({ id, text, note }) > MAX_NOTES) this.#notes.shift();
  }

  /** The note for a result. Its text is compared too, because some servers use an id again. */
  find(result: ResultSlot): string | undefined {
    return this.#notes.find(({ id, text }) => id === result.id && text === result.text)?.note;
  }
}
