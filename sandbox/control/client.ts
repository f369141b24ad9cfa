import { once } from "node:events";
import { type ClientHttp2Stream, connect } from "node:http2";
import { createConnection } from "node:net";
import { PassThrough, type Readable } from "node:stream";
import { json } from "node:stream/consumers";
import { finished } from "node:stream/promises";
import { SandboxError } from "../../common/errors.ts";
import { ignore } from "../../common/splice.ts";
import type { StateFolder } from "../../common/state-folder.ts";
import type { BoxProcess } from "../../runtime/types.ts";
import { folderOf, type SandboxRecord } from "../state/record.ts";
import { withAddress } from "./address.ts";
import { type Order, type Path, replySchema } from "./protocol.ts";

/** One connection to a sandbox's host process. */
export interface Control {
  call(path: Path, body?: object): Promise<unknown>;
  open(order: Order): Promise<BoxProcess>;
}

/** Lends `use` a connection. With `limitMs`, a host process that has not answered by then counts as gone. */
export async function withControl<Result>(
  state: StateFolder,
  record: SandboxRecord,
  use: (control: Control) => Promise<Result>,
  limitMs?: number,
): Promise<Result> {
  const unreachable = (cause: unknown): never => {
    throw new SandboxError(`The process that serves ${record.name} does not answer.`, {
      fix: `See its state with: sandbox status ${record.name}`,
      cause,
    });
  };
  const socket = await withAddress(folderOf(state, record), async (path) => {
    const connection = createConnection(path);
    await once(connection, "connect");
    return connection;
  }).catch(unreachable);
  const session = connect("http://sandbox", { createConnection: () => socket }).on("error", ignore);
  const timer = limitMs === undefined ? undefined : setTimeout(() => session.destroy(), limitMs);
  const request = (path: Path): ClientHttp2Stream =>
    session.request({ ":method": "POST", ":path": path }).on("error", ignore);

  async function call(path: Path, body: object = {}): Promise<unknown> {
    const ask = async (): Promise<unknown> => json(request(path).end(JSON.stringify(body)));
    const { value, error } = await ask().then(replySchema.parse).catch(unreachable);
    if (error) throw new SandboxError(error.message, { fix: error.fix });
    return value;
  }

  async function open(order: Order): Promise<BoxProcess> {
    await call("/open", order);
    const [stdout, stderr] = [
      outputOf(request("/stdout").end()),
      outputOf(request("/stderr").end()),
    ];
    return {
      stdin: request("/stdin"),
      stdout,
      stderr,
      resize: (size) => call("/resize", size).then(ignore, ignore),
      exited: Promise.all([call("/exit"), finished(stdout), finished(stderr)]).then(([status]) =>
        Number(status),
      ),
    };
  }

  try {
    return await use({ call, open });
  } finally {
    clearTimeout(timer);
    session.destroy();
    socket.destroy();
  }
}

/** It ends when the connection breaks, too. */
function outputOf(stream: ClientHttp2Stream): Readable {
  const output = new PassThrough();
  return stream.once("close", () => output.writableEnded || output.end()).pipe(output);
}
