import { createHash } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { debugLog } from "../../common/debug.ts";
import { fetchDownload } from "../../images/download.ts";
import { scratch } from "../support/cli.ts";
import { certificateFor } from "../support/network.ts";

const debug = debugLog("test");

const CONTENT = "an archive";
const digest = (algorithm, encoding) =>
  `${algorithm}-${createHash(algorithm).update(CONTENT).digest(encoding)}`;

async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return server.address().port;
}

async function fetchArchive(
  url,
  { integrity = digest("sha256", "hex"), env = {}, folder = scratch() } = {},
) {
  await fetchDownload({ file: "agent.tgz", source: { url }, integrity }, folder, env);
  return readFileSync(join(folder, "agent.tgz"), "utf8");
}

test.each([digest("sha256", "hex"), digest("sha512", "base64")])(
  "a file is taken by %s",
  async (integrity) => {
    const url = pathToFileURL(join(scratch({ "a b.tgz": CONTENT }), "a b.tgz")).href;
    expect(await fetchArchive(url, { integrity })).toBe(CONTENT);
  },
);

test("a mirror's login is sent to it, and not to where it redirects", async () => {
  const logins: unknown[] = [];
  const serve = (answer) =>
    listen(
      createServer((request, response) => {
        logins.push(request.headers.authorization);
        answer(response);
      }),
    );
  const store = await serve((response) => response.end(CONTENT));
  const mirror = await serve((response) =>
    response.writeHead(302, { location: `http://127.0.0.1:${store}/a` }).end(),
  );
  expect(await fetchArchive(`http://me:p%40ss@127.0.0.1:${mirror}/a`)).toBe(CONTENT);
  expect(logins).toEqual([`Basic ${btoa("me:p@ss")}`, undefined]);
});

test.each([
  [
    "other bytes",
    (response) => response.end("tampered"),
    /^Digest mismatch for http:\/\/127.0.0.1:\d+\/a: expected/,
  ],
  [
    "an error",
    (response) => response.writeHead(404).end(CONTENT),
    /^Could not fetch http:\/\/127.0.0.1:\d+\/a: .* 404$/,
  ],
  ["half a body", (response) => response.write("an", () => response.destroy()), /^Could not fetch/],
])("%s leaves no file, and the message has no secret", async (_, answer, message) => {
  const port = await listen(createServer((_request, response) => answer(response)));
  const folder = scratch();
  await expect(
    fetchArchive(`http://me:secret@127.0.0.1:${port}/a?token=secret`, { folder }),
  ).rejects.toThrow(message);
  expect(readdirSync(folder)).toEqual([]);
});

test("it goes through the host's proxy, and trusts only the host's authorities", async () => {
  const { key, cert, certFile } = certificateFor("DNS:vendor.test");
  const vendor = await listen(
    createSecureServer({ key, cert }, (_request, response) => response.end(CONTENT)),
  );
  const proxy = createServer().on("connect", (_request, socket) => {
    socket.on("error", debug.dropped("a test's connection")).write("HTTP/1.1 200 OK\r\n\r\n");
    socket
      .pipe(connect(vendor, "127.0.0.1").on("error", debug.dropped("a test's connection")))
      .pipe(socket);
  });
  const env = { HTTPS_PROXY: `http://127.0.0.1:${await listen(proxy)}` };
  await expect(fetchArchive("https://vendor.test/a", { env })).rejects.toThrow(/self-signed/);
  expect(
    await fetchArchive("https://vendor.test/a", { env: { ...env, SSL_CERT_FILE: certFile } }),
  ).toBe(CONTENT);
});
