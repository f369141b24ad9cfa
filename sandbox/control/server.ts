import { once } from "node:events";
import { chmodSync, rmSync } from "node:fs";
import { createServer, type ServerHttp2Session, type ServerHttp2Stream } from "node:http2";
import { json } from "node:stream/consumers";
import { debugLog } from "../../common/debug.ts";
import { SandboxError, toSandboxError } from "../../common/errors.ts";
import type { BoxProcess } from "../../runtime/types.ts";
import { socketOf, withAddress } from "./address.ts";
import {
  type ControlPath,
  type ControlRequest,
  controlRequestSchema,
  sizeSchema,
} from "./protocol.ts";

const debug = debugLog("control");

/** What other commands can ask of a host process. */
export interface Controls {
  stop(): void;
  /** `gone` resolves when the client has hung up. */
  open(request: ControlRequest, gone: Promise<void>): Promise<BoxProcess | undefined>;
}

/** How long a client may go on reading the last output once the sandbox has ended. */
const LINGER_MS = 60_000;

/** Listens on the socket in a run's folder until the returned function is called. */
export async function serveControls(folder: string, controls: Controls): Promise<() => void> {
  const clients = new Map<ServerHttp2Session, Promise<void>>();
  const server = createServer().on("session", (session) => {
    const gone = new Promise<void>((resolve) => session.once("close", resolve));
    clients.set(session, gone);
    gone.then(() => clients.delete(session));
    serveClient(session, gone, controls);
  });
  await withAddress(folder, (path) => once(server.listen(path), "listening"));
  chmodSync(socketOf(folder), 0o600);
  server.on("error", debug.dropped("accept a client"));
  return () => {
    rmSync(socketOf(folder), { force: true });
    server.unref();
    for (const session of clients.keys()) setTimeout(() => session.destroy(), LINGER_MS).unref();
    Promise.all(clients.values()).then(() => server.close());
  };
}

function serveClient(session: ServerHttp2Session, gone: Promise<void>, controls: Controls): void {
  let child: BoxProcess | undefined;

  async function open(request: ControlRequest): Promise<void> {
    child = await controls.open(request, gone);
    // Output that nobody takes would keep the process from ending.
    gone.then(() => {
      child?.stdout.unpipe().resume();
      child?.stderr.unpipe().resume();
    });
  }

  async function answer(path: ControlPath, body: unknown): Promise<unknown> {
    if (path === "/stop") return controls.stop();
    if (path === "/open") return open(controlRequestSchema.parse(body));
    if (path === "/resize") return child?.resize(sizeSchema.parse(body));
    if (path === "/exit") return child?.exited;
    const fix = "Stop it, and run it again.";
    throw new SandboxError("This sandbox was started by another version.", { fix });
  }

  async function reply(stream: ServerHttp2Stream, path: ControlPath): Promise<void> {
    let outcome: object;
    try {
      const body = await json(stream.iterator({ destroyOnReturn: false }));
      outcome = { value: await answer(path, body) };
    } catch (error) {
      const { message, fix } = toSandboxError(error);
      outcome = { error: { message, fix } };
    }
    if (!stream.destroyed) stream.end(JSON.stringify(outcome));
  }

  session.on("error", debug.dropped("a client's connection"));
  session.on("stream", (stream: ServerHttp2Stream, headers) => {
    const path = headers[":path"] as ControlPath;
    stream.on("error", debug.dropped(`a client's ${path}`));
    if (stream.destroyed || stream.closed) return;
    stream.respond();
    if (child && path === "/stdin") stream.pipe(child.stdin.on("error", debug.dropped("stdin")));
    else if (child && path === "/stdout") child.stdout.pipe(stream);
    else if (child && path === "/stderr") child.stderr.pipe(stream);
    else reply(stream, path);
  });
}
