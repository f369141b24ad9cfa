import { createServer } from "node:net";
import { expect, test } from "vitest";
import { dial, freePort, listening, received } from "../support/channel.ts";
import { networkWith } from "../support/network.ts";

const greeter = () => listening(createServer((socket) => socket.end("hello")));

test("--publish reaches a port inside, until the network closes", async () => {
  const net = await networkWith({ publish: [`0:${await greeter()}`] });
  const port = Number(net.notices[0].split(":").pop());
  expect(String(await received(dial(port)))).toBe("hello");
  net.network.close();
  expect(String(await received(dial(port)))).toBe("");
});

test("--host-port reaches a port of the host", async () => {
  const [host, inside] = [await greeter(), await freePort()];
  await networkWith({ hostPorts: [`${host}:${inside}`] });
  expect(String(await received(dial(inside)))).toBe("hello");
});

test("--host-port also opens that port, and no other, as host.docker.internal", async () => {
  const net = await networkWith({ hostPorts: [`5432:${await freePort()}`] });
  const statusAt = async (port) => (await net.get(`http://host.docker.internal:${port}/`)).status;
  expect(await statusAt(5432)).toBe(200);
  expect(await statusAt(5433)).toBe(403);
});

test("--host-port says once that nothing listens on the host", async () => {
  const [host, inside] = await Promise.all([freePort(), freePort()]);
  const { notices } = await networkWith({ hostPorts: [`${host}:${inside}`] });
  for (const _ of [1, 2]) await received(dial(inside));
  expect(notices).toEqual([expect.stringContaining(`port ${host}, but nothing listens`)]);
});

test("a busy port stops the run with a way out", async () => {
  const port = await greeter();
  await expect(networkWith({ publish: [`${port}`] })).rejects.toMatchObject({
    fix: expect.stringContaining(`0:${port}`),
  });
});

test.each([
  [{ publish: ["0.0.0.0:80:80"] }, "cannot use"],
  [{ publish: ["53/udp"] }, "cannot use"],
  [{ allowHosts: ["*"] }, "is not a host"],
  [{ publish: ["70000"] }, "cannot use"],
  [{ hostPorts: ["0:80"] }, "cannot use"],
  [{ publish: ["8000:47002"] }, "the sandbox itself uses"],
  [{ publish: ["8000"], hostPorts: ["8000"] }, "named twice"],
])("refuses %j", async (options, message) => {
  await expect(networkWith(options)).rejects.toMatchObject({
    exitCode: 2,
    message: expect.stringContaining(message),
  });
});
