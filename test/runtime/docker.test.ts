import { createHash } from "node:crypto";
import { once } from "node:events";
import { chmodSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import fc from "fast-check";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { debugLog } from "../../common/debug.ts";
import { listEngineAddresses } from "../../runtime/docker/addresses.ts";
import { findEngine } from "../../runtime/docker/engine.ts";
import { NoEngineError } from "../../runtime/docker/no-engine.ts";
import { sshAgent } from "../../runtime/docker/ssh.ts";
import { splitOutput } from "../../runtime/docker/streams.ts";
import { scratch } from "../support/cli.ts";

const debug = debugLog("test");

afterEach(() => vi.unstubAllEnvs());

const hostsOf = (env) => listEngineAddresses(env).map(({ host }) => host);

test("DOCKER_HOST beats a context, which beats the sockets", () => {
  const id = createHash("sha256").update("colima").digest("hex");
  const HOME = scratch({
    ".docker/config.json": '\uFEFF{"currentContext":"colima"}',
    [`.docker/contexts/meta/${id}/meta.json`]: '{"Endpoints":{"docker":{"Host":"unix:///c.sock"}}}',
  });
  expect(hostsOf({ HOME, DOCKER_HOST: "unix:///h.sock" })).toEqual(["unix:///h.sock"]);
  expect(hostsOf({ HOME })).toEqual(["unix:///c.sock"]);
  expect(() => hostsOf({ HOME, DOCKER_CONTEXT: "gone" })).toThrow('no context "gone"');
  expect(hostsOf({ HOME, DOCKER_CONTEXT: "default" }).join()).toMatch(
    /^unix:\/\/\/var\/run\/docker.*podman.*sandbox-engine\/docker.sock$/,
  );
});

test("an ssh address may name a port, an IPv6 host and the engine's socket", async () => {
  const bin = scratch({ ssh: '#!/bin/sh\nprintf %s "$*"; read -r _\n' });
  chmodSync(join(bin, "ssh"), 0o755);
  vi.stubEnv("PATH", bin);
  const connection = sshAgent(new URL("ssh://me@[::1]:22/run/a%20b.sock")).createConnection();
  expect(String((await once(connection, "data"))[0])).toBe(
    "-l me -p 22 -T -- ::1 docker --host 'unix:///run/a b.sock' system dial-stdio",
  );
  connection.on("error", debug.dropped("a test's connection")).destroy();
});

test("DOCKER_CLIENT_TIMEOUT, which other tools read as seconds, cuts no request short", async () => {
  const server = createServer((_, response) => setTimeout(() => response.end("OK"), 30));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close());
  const host = `tcp://127.0.0.1:${server.address().port}`;
  vi.stubEnv("DOCKER_HOST", host).stubEnv("DOCKER_CLIENT_TIMEOUT", "1");
  expect(await findEngine({ DOCKER_HOST: host })).toMatchObject({ host });
});

test("an engine that the user may not use is named alone", () => {
  const failures = [
    {
      address: { host: "unix:///absent.sock" },
      error: Object.assign(new Error(), { code: "ENOENT" }),
    },
    { address: { host: "unix:///d.sock" }, error: Object.assign(new Error(), { code: "EACCES" }) },
  ];
  expect(new NoEngineError(failures)).toMatchObject({
    message: "You may not use the engine at unix:///d.sock: permission denied.",
    installingHelps: false,
  });
});

test("stdout and stderr come apart whole, however the bytes are cut", async () => {
  const frames = fc.array(
    fc.record({ stream: fc.constantFrom(1, 2), size: fc.oneof(fc.nat(9), fc.nat(70_000)) }),
    {
      maxLength: 6,
    },
  );
  await fc.assert(
    fc.asyncProperty(
      frames,
      fc.array(fc.nat(80_000), { maxLength: 8 }),
      fc.integer({ min: 1, max: 7 }),
      async (list, cuts, first) => {
        const bodies = list.map(({ size }, index) => Buffer.alloc(size, index + 1));
        const whole = Buffer.concat(
          list.flatMap(({ stream, size }, index) => {
            const header = Buffer.alloc(8);
            header[0] = stream;
            header.writeUInt32BE(size, 4);
            return [header, bodies[index]];
          }),
        );
        const edges = [0, first, ...cuts].sort((a, b) => a - b);
        const { stdout, stderr } = splitOutput(
          Readable.from(edges.map((edge, index) => whole.subarray(edge, edges[index + 1]))),
        );
        const got = await Promise.all([buffer(stdout), buffer(stderr)]);
        for (const stream of [1, 2]) {
          expect(
            got[stream - 1].equals(
              Buffer.concat(bodies.filter((_, index) => list[index].stream === stream)),
            ),
          ).toBe(true);
        }
      },
    ),
    { seed: 1 },
  );
});
