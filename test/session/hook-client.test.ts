import { once } from "node:events";
import { Duplex } from "node:stream";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { readHookRequest } from "../../session/hook-client.ts";

const connection = () => new Duplex({ read() {}, write: (_chunk, _encoding, done) => done() });
const text = fc.string({ unit: "grapheme" }).filter((value) => !value.includes("\0"));

test("a request is read whole, wherever its bytes are split", async () => {
  const property = fc.asyncProperty(
    text,
    text,
    fc.integer({ min: 1, max: 9 }),
    async (name, payload, step) => {
      const bytes = Buffer.from(`${name}\0${payload}\0`);
      const client = connection();
      const request = new Promise((resolve) => readHookRequest(client, resolve));
      for (let at = 0; at < bytes.length; at += step) client.push(bytes.subarray(at, at + step));
      expect(await request).toEqual({ name, payload });
    },
  );
  await fc.assert(property, { seed: 6 });
});

test("a request that is cut off is never judged, and its connection is closed", async () => {
  const [client, take] = [connection(), vi.fn()];
  readHookRequest(client, take);
  client.push('PreToolUse\0{"tool_name":"Bash"}');
  client.push(null);
  await once(client, "close");
  expect(take).not.toHaveBeenCalled();
});
