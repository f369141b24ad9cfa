import { randomBytes } from "node:crypto";
import { once } from "node:events";
import * as http from "node:http";
import * as http2 from "node:http2";
import { createServer } from "node:net";
import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { debugLog } from "../../common/debug.ts";
import { MAX_CONNECTIONS } from "../../common/inside.ts";
import { serveChannel } from "../../session/channel.ts";
import { channelTo, dial, freePort, listening, received, socketPair } from "../support/channel.ts";

const echo = (connection) => connection.pipe(connection);
const echoes = { hook: echo, model: echo, egress: echo };
const ask = async (port, text) => String(await received(dial(port).end(text)));

test("carries bytes both ways unchanged, past a half-close", async () => {
  const { ports } = await channelTo({
    model: async (connection) => connection.end(await received(connection)),
  });
  const sent = randomBytes(5_000_000);
  expect((await received(dial(ports.model).end(sent))).equals(sent)).toBe(true);
});

test("still takes bytes after the host has finished sending", async () => {
  let upload: Promise<Buffer>;
  const { ports } = await channelTo({
    model: (connection) => (upload = received(connection.end("first"))),
  });
  const socket = dial(ports.model);
  expect(String(await received(socket))).toBe("first");
  socket.end("second");
  expect(String(await upload)).toBe("second");
});

test("serves an http.Server, with keep-alive and with close", async () => {
  const server = http.createServer(async (request, response) =>
    response.end(await received(request)),
  );
  const { ports } = await channelTo({
    hook: (connection) => server.emit("connection", connection),
  });
  for (const body of ["one", "two".repeat(500_000)]) {
    expect(
      await (await fetch(`http://127.0.0.1:${ports.hook}/`, { method: "POST", body })).text(),
    ).toBe(body);
  }
  const socket = dial(ports.hook);
  socket.write("POST / HTTP/1.0\r\nContent-Length: 2\r\n\r\nhi");
  expect(String(await received(socket))).toMatch(/^HTTP\/1.1 200.*\r\n\r\nhi$/s);
});

test("a reader that stalls holds back its own sender only", async () => {
  let written = 0;
  const pour = async (connection) => {
    for (; written < 200e6; written += 65536) {
      if (!connection.write(Buffer.alloc(65536)))
        await new Promise((resolve) => connection.once("drain", resolve));
    }
  };
  const { ports } = await channelTo({ egress: pour, hook: echo });
  dial(ports.egress);
  await setTimeout(500);
  expect(await ask(ports.hook, "call")).toBe("call");
  expect(written).toBeGreaterThan(0);
  expect(written).toBeLessThan(30e6);
});

test("a flood of egress connections is bounded and leaves hook calls alone", async () => {
  let open = 0;
  const { ports } = await channelTo({ egress: () => open++, hook: echo });
  for (let count = 0; count < MAX_CONNECTIONS + 50; count++)
    await once(dial(ports.egress), "connect");
  expect(await ask(ports.hook, "call")).toBe("call");
  expect(open).toBe(MAX_CONNECTIONS);
});

test.each(["sandbox", "host"])(
  "outlives thousands of connections that the %s aborts",
  async (side) => {
    let closed = 0;
    const egress = (connection) => {
      connection.once("close", () => closed++).resume();
      connection.write("x", () => side === "host" && connection.destroy());
    };
    const { ports } = await channelTo({ egress, hook: echo });
    const abort = async () => {
      const socket = dial(ports.egress);
      if (side === "host") await received(socket);
      else await once(socket, "data");
      socket.resetAndDestroy();
    };
    for (let round = 0; round < 40; round++) await Promise.all(Array.from({ length: 50 }, abort));
    expect(await ask(ports.hook, "call")).toBe("call");
    await expect.poll(() => closed).toBe(2000);
  },
);

test("dials into the sandbox, several at once", async () => {
  const { channel } = await channelTo({});
  const port = await listening(createServer({ allowHalfOpen: true }, echo));
  const call = async (word) => String(await received((await channel.dial(port)).end(word)));
  expect(await Promise.all(["a", "b", "c"].map(call))).toEqual(["a", "b", "c"]);
  expect(await received(await channel.dial(await freePort()))).toHaveLength(0);
});

test("listens in the sandbox, and says why when it cannot", async () => {
  const { channel, ports } = await channelTo({});
  const port = await freePort();
  await channel.listen(port, echo);
  expect(await ask(port, "hello")).toBe("hello");
  await expect(channel.listen(ports.hook, echo)).rejects.toThrow("EADDRINUSE");
});

test("a service can stop listening, while the others go on", async () => {
  const { channel, ports } = await channelTo(echoes);
  await channel.stopListening("hook");
  await expect(once(dial(ports.hook), "connect")).rejects.toThrow("ECONNREFUSED");
  expect(await ask(ports.model, "hello")).toBe("hello");
});

test("closing ends the relay and its connections", async () => {
  const { channel, relay, ports } = await channelTo(echoes);
  const socket = dial(ports.model);
  socket.write("x");
  await once(socket, "data");
  channel.close();
  await Promise.all([channel.closed, relay.closed, received(socket)]);
  await expect(channel.dial(80)).rejects.toThrow("has closed");
});

test("a peer that is no relay closes the channel", async () => {
  const [inside, outside] = await socketPair();
  const channel = serveChannel(outside, echoes);
  inside.resume().write("exec format error, and more than a preface of it\n");
  await expect(channel.ready).rejects.toThrow("has closed");
});

test.each(["22", "constructor", ""])(
  "refuses the service %j, which was not offered",
  async (service) => {
    const [inside, outside] = await socketPair();
    serveChannel(outside, echoes);
    const session = http2
      .connect("http://host", { createConnection: () => inside })
      .on("error", debugLog("test").dropped("talk to the host"));
    const [error] = await once(
      session.request({ ":method": "POST", ":path": "/open", service }),
      "error",
    );
    expect(error.message).toContain("REFUSED_STREAM");
  },
);
