import { isUtf8 } from "node:buffer";
import { MAX_HELD_BYTES } from "../framings/framing.ts";

/** One member of a JSON object, or one item of a member that is a list. */
export interface JsonPiece {
  /** The member's name. */
  field: string;
  isListItem: boolean;
  value: unknown;
}

export interface RewrittenPiece {
  /** `undefined` removes an item from its list, and makes any other piece `null`. */
  value: unknown;
  /** Whether the same bytes may get this answer again without being looked at. */
  cacheable: boolean;
}

export interface RewrittenObject {
  body: Buffer;
  /** The lists from which every item was removed. */
  emptiedFields: string[];
}

interface CachedPiece {
  input: Buffer;
  /** The same object as `input` where nothing changed. */
  output: Buffer | undefined;
}

/** Bytes of the body to replace. */
interface Edit {
  start: number;
  end: number;
  bytes: Buffer;
}

const NOTHING = Buffer.alloc(0);

/** How many conversations, such as those of subagents, can take turns and all stay cached. */
const PIECES_PER_POSITION = 8;

const [QUOTE, BACKSLASH, COMMA, COLON] = Buffer.from('"\\,:');
const [OPEN_OBJECT, CLOSE_OBJECT, OPEN_LIST, CLOSE_LIST] = Buffer.from("{}[]");

/**
 * Rewrites JSON objects piece by piece. A conversation repeats its history in every request, so a
 * piece that was last seen at the same position costs one comparison of bytes.
 *
 * Each piece is written anew from what was parsed. A reader that would take a duplicate key or an
 * escape otherwise than `JSON.parse` does therefore never sees one.
 */
export class JsonPieceRewriter {
  readonly #rewritePiece: (piece: JsonPiece) => RewrittenPiece;
  readonly #cache = new Map<string, CachedPiece[]>();
  #cachedBytes = 0;

  constructor(rewritePiece: (piece: JsonPiece) => RewrittenPiece) {
    this.#rewritePiece = rewritePiece;
  }

  /** Throws a `SyntaxError` unless `body` is one JSON object in UTF-8, each member named once. */
  rewrite(body: Buffer): RewrittenObject {
    const cursor = new JsonCursor(body);
    const fields = new Set<string>();
    const edits: Edit[] = [];
    const emptiedFields: string[] = [];
    cursor.readItems(OPEN_OBJECT, CLOSE_OBJECT, () => {
      const field = parseJson(cursor.takeValue());
      if (typeof field !== "string" || fields.has(field)) throw new SyntaxError("a bad key");
      fields.add(field);
      cursor.expect(COLON);
      if (cursor.peek() === OPEN_LIST) {
        if (this.#readList(cursor, field, edits) === "emptied") emptiedFields.push(field);
        return;
      }
      const start = cursor.offset;
      const { input, output = Buffer.from("null") } = this.#readPiece(cursor, field, undefined);
      if (output !== input) edits.push({ start, end: cursor.offset, bytes: output });
    });
    if (cursor.peek() !== undefined) throw new SyntaxError("text after the object");
    return { body: applyEdits(body, edits), emptiedFields };
  }

  /** Adds a list's changes to `edits`, and says whether it had items and has lost them all. */
  #readList(cursor: JsonCursor, field: string, edits: Edit[]): "emptied" | "kept" {
    let index = 0;
    let keptCount = 0;
    // An item's bytes are taken to start at the end of the one before, so they include its comma.
    let start = cursor.offset + 1;
    cursor.readItems(OPEN_LIST, CLOSE_LIST, () => {
      const { input, output } = this.#readPiece(cursor, field, index);
      const end = cursor.offset;
      const isNewFirst = keptCount === 0 && index > 0;
      if (!output) edits.push({ start, end, bytes: NOTHING });
      else if (isNewFirst) edits.push({ start, end, bytes: output });
      else if (output !== input) edits.push({ start: end - input.length, end, bytes: output });
      if (output) keptCount++;
      index++;
      start = end;
    });
    return index > 0 && keptCount === 0 ? "emptied" : "kept";
  }

  #readPiece(cursor: JsonCursor, field: string, index: number | undefined): CachedPiece {
    const position = `${index} ${field}`;
    const candidates = this.#cache.get(position) ?? [];
    const cached = candidates.find(({ input }) => cursor.takeIfNext(input));
    if (cached) return cached;

    // The bytes are copied, so that the cache does not keep the whole request alive.
    const input = Buffer.from(cursor.takeValue());
    const isListItem = index !== undefined;
    const { value, cacheable } = this.#rewritePiece({ field, isListItem, value: parseJson(input) });
    let output = value === undefined ? undefined : Buffer.from(JSON.stringify(value));
    if (output?.equals(input)) output = input;
    const piece = { input, output };
    if (cacheable) this.#remember(position, piece);
    return piece;
  }

  #remember(position: string, piece: CachedPiece): void {
    // The allowance for each entry bounds the memory that many tiny pieces can take.
    this.#cachedBytes += piece.input.length + position.length + 256;
    if (this.#cachedBytes > MAX_HELD_BYTES / 2) {
      this.#cache.clear();
      this.#cachedBytes = 0;
    }
    const earlier = this.#cache.get(position) ?? [];
    this.#cache.set(position, [piece, ...earlier.slice(0, PIECES_PER_POSITION - 1)]);
  }
}

function applyEdits(body: Buffer, edits: readonly Edit[]): Buffer {
  if (edits.length === 0) return body;
  const chunks: Buffer[] = [];
  let offset = 0;
  for (const { start, end, bytes } of edits) {
    chunks.push(body.subarray(offset, start), bytes);
    offset = end;
  }
  return Buffer.concat([...chunks, body.subarray(offset)]);
}

function parseJson(bytes: Buffer): unknown {
  if (!isUtf8(bytes)) throw new SyntaxError("not UTF-8");
  return JSON.parse(bytes.toString());
}

/** Finds where JSON values start and end. It leaves their inside for `JSON.parse` to check. */
class JsonCursor {
  readonly #bytes: Buffer;
  #offset = 0;

  constructor(bytes: Buffer) {
    this.#bytes = bytes;
  }

  get offset(): number {
    return this.#offset;
  }

  /** Skips white space, and gives the next byte. */
  peek(): number | undefined {
    while (isSpace(this.#bytes[this.#offset])) this.#offset++;
    return this.#bytes[this.#offset];
  }

  expect(byte: number | undefined): void {
    if (this.peek() !== byte) throw new SyntaxError(`an unexpected byte at ${this.#offset}`);
    this.#offset++;
  }

  /** Calls `readItem` for each item between a pair of brackets. */
  readItems(open: number | undefined, close: number | undefined, readItem: () => unknown): void {
    this.expect(open);
    if (this.peek() !== close) readItem();
    while (this.peek() !== close) {
      this.expect(COMMA);
      readItem();
    }
    this.expect(close);
  }

  /** Moves past the next value if it consists of exactly these bytes. */
  takeIfNext(value: Buffer): boolean {
    this.peek();
    const end = this.#offset + value.length;
    if (!endsValue(this.#bytes[end])) return false;
    if (value.compare(this.#bytes, this.#offset, end) !== 0) return false;
    this.#offset = end;
    return true;
  }

  takeValue(): Buffer {
    this.peek();
    const start = this.#offset;
    let depth = 0;
    for (; this.#offset < this.#bytes.length; this.#offset++) {
      const byte = this.#bytes[this.#offset];
      if (depth === 0 && endsValue(byte)) break;
      if (byte === QUOTE) this.#moveToClosingQuote();
      else if (byte === OPEN_OBJECT || byte === OPEN_LIST) depth++;
      else if (byte === CLOSE_OBJECT || byte === CLOSE_LIST) depth--;
    }
    return this.#bytes.subarray(start, this.#offset);
  }

  #moveToClosingQuote(): void {
    const bytes = this.#bytes;
    let at = this.#offset + 1;
    while (at < bytes.length && bytes[at] !== QUOTE) at += bytes[at] === BACKSLASH ? 2 : 1;
    this.#offset = at;
  }
}

function isSpace(byte: number | undefined): boolean {
  return byte === 0x20 || byte === 0x0a || byte === 0x0d || byte === 0x09;
}

function endsValue(byte: number | undefined): boolean {
  if (byte === COMMA || byte === COLON) return true;
  return byte === CLOSE_OBJECT || byte === CLOSE_LIST || isSpace(byte);
}
