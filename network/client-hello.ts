import { debugLog } from "../common/debug.ts";

const debug = debugLog("egress");

/** What a client's first bytes say. `name` is a TLS hello's server name, if it has exactly one. */
export type Opening = { kind: "incomplete" } | { kind: "other" } | { kind: "tls"; name?: string };

const HANDSHAKE_RECORD = 22;
const TLS_MAJOR_VERSION = 3;
const SERVER_NAME_EXTENSION = 0;
const RECORD_HEADER_BYTES = 5;
const HELLO_HEADER_BYTES = 4;
const VERSION_AND_RANDOM_BYTES = 34;
const MAX_RECORDS = 64;
const MAX_HELLO_BYTES = 65_536;

/** Reads the start of a connection. A hello may span several records, and those several packets. */
export function readOpening(bytes: Buffer): Opening {
  if (bytes.length > 0 && bytes[0] !== HANDSHAKE_RECORD) return { kind: "other" };
  if (bytes.length > 1 && bytes[1] !== TLS_MAJOR_VERSION) return { kind: "other" };
  let hello = Buffer.alloc(0);
  for (let at = 0, records = 0; at + RECORD_HEADER_BYTES <= bytes.length; records++) {
    if (bytes[at] !== HANDSHAKE_RECORD || records > MAX_RECORDS) return { kind: "tls" };
    const end = at + RECORD_HEADER_BYTES + bytes.readUInt16BE(at + 3);
    if (end > bytes.length) break;
    hello = Buffer.concat([hello, bytes.subarray(at + RECORD_HEADER_BYTES, end)]);
    at = end;
    if (hello.length < HELLO_HEADER_BYTES) continue;
    const length = HELLO_HEADER_BYTES + hello.readUIntBE(1, 3);
    if (hello.length < length) continue;
    return { kind: "tls", name: onlyServerName(hello.subarray(HELLO_HEADER_BYTES, length)) };
  }
  if (bytes.length > MAX_HELLO_BYTES) return { kind: "tls" };
  return { kind: "incomplete" };
}

function onlyServerName(hello: Buffer): string | undefined {
  try {
    const names = serverNames(hello);
    return names.length === 1 ? names[0] : undefined;
  } catch (error) {
    debug.dropped("read a TLS hello")(error);
    return undefined;
  }
}

function serverNames(hello: Buffer): string[] {
  const [, afterSessionId] = takeField(hello.subarray(VERSION_AND_RANDOM_BYTES), 1);
  const [, afterCiphers] = takeField(afterSessionId, 2);
  const [, afterCompression] = takeField(afterCiphers, 1);
  let [extensions] = takeField(afterCompression, 2);
  const names: string[] = [];
  while (extensions.length > 0) {
    const [data, rest] = takeField(extensions.subarray(2), 2);
    if (extensions.readUInt16BE() === SERVER_NAME_EXTENSION) names.push(...readNameList(data));
    extensions = rest;
  }
  return names;
}

function readNameList(extension: Buffer): string[] {
  let [list] = takeField(extension, 2);
  const names: string[] = [];
  while (list.length > 0) {
    // One byte gives the type of each name.
    const [name, rest] = takeField(list.subarray(1), 2);
    names.push(name.toString("latin1"));
    list = rest;
  }
  return names;
}

/** Splits off a field whose length stands in its first `width` bytes. */
function takeField(bytes: Buffer, width: number): [field: Buffer, rest: Buffer] {
  const end = width + bytes.readUIntBE(0, width);
  if (end > bytes.length) throw new RangeError("The field is cut short.");
  return [bytes.subarray(width, end), bytes.subarray(end)];
}
