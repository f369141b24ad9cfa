import { Duplex } from "node:stream";
import { connect } from "node:tls";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readOpening } from "../../network/client-hello.ts";

const helloFor = (servername) =>
  new Promise<Buffer>((resolve) =>
    connect({ servername, socket: new Duplex({ read: () => undefined, write: resolve }) }),
  );
const record = (part) =>
  Buffer.concat([Buffer.from([22, 3, 1, part.length >> 8, part.length & 255]), part]);

test("finds the name wherever the hello is split into records, and not before it is whole", async () => {
  const body = (await helloFor("example.com")).subarray(5);
  for (let at = 1; at < body.length; at++) {
    const bytes = Buffer.concat([record(body.subarray(0, at)), record(body.subarray(at))]);
    expect(readOpening(bytes)).toEqual({ kind: "tls", name: "example.com" });
    expect(readOpening(bytes.subarray(0, at))).toEqual({ kind: "incomplete" });
  }
});

test("tells a nameless hello and other protocols apart", async () => {
  expect(readOpening(await helloFor(undefined))).toEqual({ kind: "tls" });
  expect(readOpening(Buffer.from("SSH-2.0-x\r\n"))).toEqual({ kind: "other" });
});

test("a damaged hello is never taken for another protocol, and never throws", async () => {
  const hello = await helloFor("example.com");
  const property = fc.property(
    fc.integer({ min: 2, max: hello.length - 1 }),
    fc.nat(255),
    (at, byte) => {
      expect(readOpening(Buffer.from(hello).fill(byte, at, at + 1)).kind).not.toBe("other");
    },
  );
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
