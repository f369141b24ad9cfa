import { once } from "node:events";
import { chownSync, readdirSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { connect, createServer as createTcpServer, type Socket } from "node:net";
import { join } from "node:path";
import { execa } from "execa";
import { onTestFinished } from "vitest";
import { splice } from "../../common/splice.ts";
import { askGatewayStatus } from "../../runtime/openshell/gateway.ts";
import { listening } from "./channel.ts";
import { gatewayVariables } from "./clean-env.ts";
import { cleanEnv, SHARED_HOME, sandboxAt, scratch } from "./cli.ts";

export const GATEWAY_ENV = gatewayVariables();

export const HOME = `${SHARED_HOME}-openshell`;
export const sandbox = sandboxAt(HOME, { env: GATEWAY_ENV });

export const openshell = (...args) =>
  execa("openshell", args, { env: cleanEnv(GATEWAY_ENV), extendEnv: false, stdin: "ignore" });

/** A project that can be mounted: OpenShell runs nothing as root. */
export function project(files = {}) {
  const folder = scratch(files);
  if (process.getuid?.() !== 0) return folder;
  for (const path of ["", ...readdirSync(folder, { recursive: true, encoding: "utf8" })])
    chownSync(join(folder, path), 1234, 1234);
  return folder;
}

/** This machine's name in a sandbox: the gateway's bridge before 0.1, and loopback from then on. */
export const THIS_MACHINE = "host.openshell.internal";

let address: Promise<string> | undefined;

/** Serves `handler` where sandboxes can reach it through OpenShell, and returns `HOST:PORT`. */
export async function serveToSandboxes(
  handler,
  tls?: { key: string; cert: string },
  onConnection?,
) {
  address ??= sandbox(["run", "shell", project(), "--", "grep", THIS_MACHINE, "/etc/hosts"]).then(
    ({ stdout }) => {
      const [bridge] = String(stdout).split(/\s/);
      return /^(172|192\.168|10)\./.test(bridge) ? bridge : "127.0.0.1";
    },
  );
  const server = tls ? createSecureServer(tls, handler) : createServer(handler);
  if (onConnection) server.on("connection", onConnection);
  await once(server.listen(0, await address), "listening");
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  return `${THIS_MACHINE}:${(server.address() as { port: number }).port}`;
}

/** A way to the gateway, on loopback, that can be cut as a restart would cut it. */
export async function breakableGateway() {
  const url = new URL((await askGatewayStatus(cleanEnv(GATEWAY_ENV))).address.server);
  const target = { host: url.hostname, port: Number(url.port) };
  const sockets = new Set<Socket>();
  let state = "up";
  const forwarder = createTcpServer((socket) => {
    sockets.add(socket);
    if (state === "up") splice(socket, connect(target));
    else socket.destroy();
  });
  url.host = `127.0.0.1:${await listening(forwarder)}`;
  const set = (next: "up" | "down") => {
    state = next;
    for (const socket of sockets) socket.destroy();
  };
  return { env: { OPENSHELL_GATEWAY_ENDPOINT: url.origin }, set };
}

/** The names on the gateway now. */
export async function namesOnGateway() {
  const lists = await Promise.all(
    ["sandbox", "provider"].map((kind) => openshell(kind, "list", "--names")),
  );
  return lists.flatMap(({ stdout }) => stdout.split("\n").filter((line) => /^[\w-]+$/.test(line)));
}
