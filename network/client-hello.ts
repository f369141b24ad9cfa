/** What a client's first bytes say. `name` is the server name of a TLS hello, where it has exactly one. */
export type Opening = { kind: "incomplete" } | { kind: "other" } | { kind: "tls"; name?: string };

const HANDSHAKE_RECORD = 22;

/** Reads the start of a connection. A hello may come in several records, and those in several packets. */
export function readOpening(bytes: Buffer): Opening {
  if (bytes.length > 0 && bytes[0] !== HANDSHAKE_RECORD) return { kind: "other" };
  if (bytes.length > 1 && bytes[1] !== 3) return { kind: "other" };
  let hello = Buffer.alloc(0);
  for (let at = 0, records = 0; at + 5 <= bytes.length; records++) {
    if (bytes[at] !== HANDSHAKE_RECORD || records > 64) return { kind: "tls" };
    const end = at + 5 + bytes.readUInt16BE(at + 3);
    if (end > bytes.length) break;
    hello = Buffer.concat([hello, bytes.subarray(at + 5, end)]);
    const length = hello.length < 4 ? Number.POSITIVE_INFINITY : 4 + hello.readUIntBE(1, 3);
    if (hello.length >= length) return { kind: "tls", name: serverName(hello.subarray(4, length)) };
    at = end;
  }
  return bytes.length > 65_536 ? { kind: "tls" } : { kind: "incomplete" };
}

function serverName(hello: Buffer): string | undefined {
  try {
    // After the version and the random bytes: the session ID, the cipher suites and the compression methods.
    const rest = [1, 2, 1].reduce((bytes, width) => take(bytes, width)[1], hello.subarray(34));
    const names: string[] = [];
    for (let [extensions] = take(rest, 2); extensions.length > 0; ) {
      const [data, next] = take(extensions.subarray(2), 2);
      for (
        let list = extensions.readUInt16BE() === 0 ? take(data, 2)[0] : undefined;
        list?.length;
      ) {
        const [name, others] = take(list.subarray(1), 2);
        names.push(name.toString("latin1"));
        list = others;
      }
      extensions = next;
    }
    return names.length === 1 ? names[0] : undefined;
  } catch {
    return undefined;
  }
}

/** A field whose length stands in its first `width` bytes, and what follows it. */
function take(bytes: Buffer, width: number): [field: Buffer, rest: Buffer] {
  const end = width + bytes.readUIntBE(0, width);
  if (end > bytes.length) throw new RangeError("The field is cut short.");
  return [bytes.subarray(width, end), bytes.subarray(end)];
}
