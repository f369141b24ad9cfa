import { once } from "node:events";
import { chmodSync, rmSync } from "node:fs";
import { createServer, type ServerHttp2Session, type ServerHttp2Stream } from "node:http2";
import { json } from "node:stream/consumers";
import { messageOf, SandboxError } from "../../common/errors.ts";
import { ignore } from "../../common/splice.ts";
import type { BoxProcess } from "../../runtime/types.ts";
import type { Activity } from "../state/record.ts";
import { socketOf, withAddress } from "./address.ts";
import { type Order, orderSchema, type Path, sizeSchema } from "./protocol.ts";

/** What other commands can ask of a host process. */
export interface Controls {
  activity(): Promise<Activity>;
  stop(): void;
  /** `gone` resolves when the client has hung up. */
  open(order: Order, gone: Promise<void>): Promise<BoxProcess | undefined>;
}

/** How long a client may go on reading the last output once the sandbox has ended. */
const LINGER_MS = 60_000;

/** Listens on the socket in a sandbox's folder until the returned function is called. */
export async function serveControls(folder: string, controls: Controls): Promise<() => void> {
  const server = createServer().on("session", (session) => serveClient(session, controls));
  const clients = new Set<ServerHttp2Session>();
  server.on("session", (session) =>
    clients.add(session.once("close", () => clients.delete(session))),
  );
  await withAddress(folder, (path) => once(server.listen(path), "listening"));
  chmodSync(socketOf(folder), 0o600);
  server.on("error", ignore);
  return () => {
    rmSync(socketOf(folder), { force: true });
    server.unref();
    for (const client of clients) setTimeout(() => client.destroy(), LINGER_MS).unref();
  };
}

function serveClient(session: ServerHttp2Session, controls: Controls): void {
  const gone = new Promise<void>((resolve) => session.on("error", ignore).once("close", resolve));
  let child: BoxProcess | undefined;

  async function answer(path: Path, body: unknown): Promise<unknown> {
    if (path === "/activity") return controls.activity();
    if (path === "/stop") return controls.stop();
    if (path === "/open") {
      child = await controls.open(orderSchema.parse(body), gone);
      // Output that nobody takes would keep the process from ending.
      return void gone.then(() =>
        [child?.stdout, child?.stderr].map((stream) => stream?.unpipe().resume()),
      );
    }
    if (path === "/resize") return child?.resize(sizeSchema.parse(body));
    if (path === "/exit") return child?.exited;
    throw new SandboxError("This sandbox was started by another version.", {
      fix: "Stop it, and run it again.",
    });
  }

  session.on("stream", (stream: ServerHttp2Stream, headers) => {
    const path = headers[":path"] as Path;
    stream.on("error", ignore);
    if (stream.destroyed || stream.closed) return;
    stream.respond();
    if (child && path === "/stdin") stream.pipe(child.stdin.on("error", ignore));
    else if (child && path === "/stdout") child.stdout.pipe(stream);
    else if (child && path === "/stderr") child.stderr.pipe(stream);
    else {
      json(stream.iterator({ destroyOnReturn: false }))
        .then((body) => answer(path, body))
        .then(
          (value) => ({ value }),
          (error) => ({ error: { message: messageOf(error), fix: error?.fix } }),
        )
        .then((reply) => stream.destroyed || stream.end(JSON.stringify(reply)));
    }
  });
}
