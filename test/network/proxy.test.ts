import { once } from "node:events";
import { createServer as createHttpServer } from "node:http";
import { createServer } from "node:net";
import * as tls from "node:tls";
import { expect, test } from "vitest";
import { debugLog } from "../../common/debug.ts";
import { dial, freePort, listening, received } from "../support/channel.ts";
import { certificateFor, networkWith, recordingServer } from "../support/network.ts";

const debug = debugLog("test");

const PUBLIC = "93.184.216.34";
const site = { allowHosts: ["example.com", "example.com:22"], dns: { "example.com": [PUBLIC] } };

test("forwards a plain request with the judged Host, and without the proxy's headers", async () => {
  const net = await networkWith(site);
  const headers = {
    host: "other.example",
    "proxy-authorization": "x",
    "transfer-encoding": "chunked",
    "x-kept": "1",
  };
  const answer = await net.get("http://example.com/a%2Fb/../c?d", {
    method: "PUT",
    headers,
    body: "sent",
  });
  expect(answer).toMatchObject({
    status: 200,
    body: "served",
    headers: { "set-cookie": ["a=1", "b=2"] },
  });
  expect(net.requests).toMatchObject([
    { url: "/a%2Fb/../c?d", body: "sent", headers: { host: "example.com", "x-kept": "1" } },
  ]);
  expect(net.requests[0].headers).not.toHaveProperty("proxy-authorization");
});

test("each request in a tunnel to port 80 gets the judged Host too", async () => {
  const net = await networkWith(site);
  const { socket } = await net.connect("example.com:80");
  socket.write(
    "GET /1 HTTP/1.1\r\nHost: example.com\r\n\r\nGET /2 HTTP/1.1\r\nHost: other.example\r\nConnection: close\r\n\r\n",
  );
  expect(String(await received(socket)).match(/served/g)).toHaveLength(2);
  expect(net.requests.map(({ headers }) => headers.host)).toEqual(["example.com", "example.com"]);
});

test("carries a WebSocket", async () => {
  const server = createHttpServer().on("upgrade", (_, socket) => {
    socket.write("HTTP/1.1 101 Yes\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\nhello ");
    socket.pipe(socket);
  });
  const net = await networkWith({ ...site, lands: await listening(server) });
  const asked =
    "GET http://example.com/ HTTP/1.1\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\nframe";
  expect(String(await received(dial(net.port).end(asked)))).toMatch(
    /^HTTP\/1.1 101 .*hello frame$/s,
  );
});

test("an upgrade that the server ignores smuggles no second request", async () => {
  const net = await networkWith(site);
  const asked =
    "GET http://example.com/ HTTP/1.1\r\nConnection: Upgrade\r\nUpgrade: x\r\n\r\nGET /2 HTTP/1.1\r\nHost: other\r\n\r\n";
  expect(String(await received(dial(net.port).end(asked)))).toMatch(/served$/);
  expect(net.requests).toHaveLength(1);
});

test.each([
  ["the allowed name", "example.com:443", "example.com", site, undefined],
  ["another name", "example.com:443", "other.example", site, "sandbox allow other.example "],
  ["no name", "example.com:443", undefined, site, "names no server"],
  [
    "a blocked name at a public address",
    `${PUBLIC}:443`,
    "pastebin.com",
    { mode: "open" },
    "pastebin.com",
  ],
  [
    "any name at a granted address",
    `${PUBLIC}:443`,
    "other.example",
    { allowHosts: [PUBLIC] },
    undefined,
  ],
])("TLS with %s", async (_, target, servername, options, refusal) => {
  const server = tls.createServer(certificateFor("DNS:example.com"), (socket) =>
    socket.end("secure"),
  );
  const net = await networkWith({ ...options, lands: await listening(server) });
  const { socket } = await net.connect(target);
  const secure = tls
    .connect({ socket, servername, rejectUnauthorized: false })
    .on("error", debug.dropped("a test's connection"));
  expect(String(await received(secure))).toBe(refusal ? "" : "secure");
  expect(net.notices).toEqual(refusal ? [expect.stringContaining(refusal)] : []);
});

test("plain HTTP may not use port 443", async () => {
  const net = await networkWith(site);
  const { socket } = await net.connect("example.com:443");
  await received(socket.end("GET / HTTP/1.1\r\nHost: other.example\r\n\r\n"));
  expect(net.requests).toEqual([]);
  expect(net.notices).toEqual([expect.stringContaining("only TLS")]);
});

test("a tunnel lets the server speak first, and passes a half-close", async () => {
  const server = createServer({ allowHalfOpen: true }, async (socket) => {
    socket.write("banner ");
    socket.end(await received(socket));
  });
  const net = await networkWith({ ...site, lands: await listening(server) });
  const socket = dial(net.port);
  const all = received(socket);
  socket.write("CONNECT example.com:22 HTTP/1.1\r\n\r\n");
  await once(socket, "data");
  socket.end("x".repeat(3e6));
  expect(String(await all).split("\r\n\r\n")[1] === `banner ${"x".repeat(3e6)}`).toBe(true);
});

test.each(["CONNECT example.com:22", "GET http://example.com/"])(
  "a client that leaves %s frees the server",
  async (line) => {
    const server = createServer((socket) =>
      socket
        .on("error", debug.dropped("a test's connection"))
        .resume()
        .write("HTTP/1.1 200 OK\r\n\r\nmore to come"),
    );
    const net = await networkWith({ ...site, lands: await listening(server) });
    const socket = dial(net.port);
    socket.write(`${line} HTTP/1.1\r\n\r\n`);
    const [[far]] = await Promise.all([once(server, "connection"), once(socket, "data")]);
    socket.resetAndDestroy();
    await expect.poll(() => far.destroyed).toBe(true);
  },
);

test("a download that is cut short does not look whole", async () => {
  const server = createServer((socket) =>
    socket.end("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n"),
  );
  const net = await networkWith({ ...site, lands: await listening(server) });
  const socket = dial(net.port);
  socket.write("GET http://example.com/ HTTP/1.1\r\n\r\n");
  expect(String(await received(socket))).not.toMatch(/\r\n0\r\n\r\n$/);
});

test.each(["", "nonsense\r\n\r\n", "HTTP/1.1 000 x\r\n\r\n", "HTTP/1.1 200 \x01\r\n\r\n"])(
  "the answer %j gives 502",
  async (answer) => {
    const net = await networkWith({
      ...site,
      lands: await listening(createServer((socket) => socket.resume().end(answer))),
    });
    expect((await net.get("http://example.com/")).status).toBe(502);
  },
);

test("says why an allowed host cannot be reached", async () => {
  const net = await networkWith({
    ...site,
    allowHosts: ["example.com", "gone.example"],
    lands: await freePort(),
  });
  expect(await net.connect("example.com:443")).toMatchObject({
    status: 502,
    reason: expect.stringContaining("ECONNREFUSED"),
  });
  expect((await net.get("http://gone.example/")).body).toContain("ENOTFOUND");
});

test.each([
  "CONNECT example.com",
  "CONNECT a;b:443",
  "CONNECT *.example.com:443",
  "GET /",
  "GET ftp://example.com/",
  "\x00",
])("%j is a bad request", async (line) => {
  const net = await networkWith({ mode: "open" });
  const socket = dial(net.port);
  socket.write(`${line} HTTP/1.1\r\nHost: example.com\r\nConnection: close\r\n\r\n`);
  expect(String(await received(socket))).toMatch(/^HTTP\/1.1 400/);
  expect(net.lookups).toEqual([]);
});

async function behindProxy(options, { status = 200, env = {} } = {}) {
  const asked = [];
  const server = recordingServer(asked).on("connect", ({ url, headers }, socket) => {
    asked.push({ url, headers });
    socket.on("error", debug.dropped("a test's connection")).end(`HTTP/1.1 ${status} x\r\n\r\n`);
  });
  const address = "http://me:p%40ss@10.9.9.9:3128";
  const variables = { HTTPS_PROXY: address, http_proxy: address, ...env };
  return {
    asked,
    ...(await networkWith({ ...options, env: variables, lands: await listening(server) })),
  };
}

test("goes through the host's proxy, whose password stays outside, even with no DNS", async () => {
  const net = await behindProxy({ allowHosts: ["example.com"] });
  expect((await net.connect("example.com:443")).status).toBe(200);
  expect((await net.get("http://example.com/a")).body).toBe("served");
  const headers = { "proxy-authorization": `Basic ${btoa("me:p@ss")}` };
  expect(net.asked).toMatchObject([
    { url: "example.com:443", headers },
    { url: "http://example.com/a", headers },
  ]);
  expect(net.dials).toEqual(["10.9.9.9:3128", "10.9.9.9:3128"]);
  expect(JSON.stringify(net.network.env)).not.toMatch(/10\.9\.9\.9|p%40ss/);
});

test("in open, the host's proxy gets checked addresses only", async () => {
  const net = await behindProxy({
    mode: "open",
    dns: { "example.com": [PUBLIC], "inner.example": ["10.0.0.1"] },
  });
  expect((await net.connect("example.com:443")).status).toBe(200);
  for (const host of ["inner.example", "unknown.example"])
    expect((await net.connect(`${host}:443`)).status).toBe(403);
  expect(net.asked.map(({ url }) => url)).toEqual([`${PUBLIC}:443`]);
});

test.each([
  ["a.test, .example.com", `${PUBLIC}:443`],
  ["*", `${PUBLIC}:443`],
  ["example.com:443", `${PUBLIC}:443`],
  ["ample.com,example.com:80,10.0.0.0/8", "10.9.9.9:3128"],
])("NO_PROXY=%s dials %s", async (NO_PROXY, dialled) => {
  const net = await behindProxy(site, { env: { NO_PROXY } });
  await net.connect("example.com:443");
  expect(net.dials).toEqual([dialled]);
});

test.each([
  [{ status: 407 }, "proxy answered 407"],
  [{ env: { HTTPS_PROXY: "socks5://10.9.9.9" } }, "not an http or https URL"],
])("names the host's proxy as the cause: %j", async (setting, cause) => {
  expect((await (await behindProxy(site, setting)).connect("example.com:443")).reason).toContain(
    cause,
  );
});

test("the chunked body of a GET stays a body, and hop-by-hop headers stay behind", async () => {
  const net = await networkWith({
    allowHosts: ["site.example"],
    dns: { "site.example": ["93.184.216.34"] },
  });
  const body = "GET /second HTTP/1.1\r\nHost: other.example\r\n\r\n";
  const headers = { "transfer-encoding": "chunked", te: "trailers", trailer: "x-sum" };
  await net.get("http://site.example/", { headers, body });
  expect(net.requests).toMatchObject([{ url: "/", body }]);
  expect(net.requests[0].headers).not.toHaveProperty("te");
  expect(net.requests[0].headers).not.toHaveProperty("trailer");
});
