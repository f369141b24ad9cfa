import { once } from "node:events";
import { type ClientHttp2Stream, connect } from "node:http2";
import { createConnection } from "node:net";
import { PassThrough, type Readable } from "node:stream";
import { json } from "node:stream/consumers";
import { finished } from "node:stream/promises";
import { debugLog } from "../../common/debug.ts";
import { SandboxError } from "../../common/errors.ts";
import type { StateFolder } from "../../common/state-folder.ts";
import type { BoxProcess } from "../../runtime/types.ts";
import type { SandboxRecord } from "../state/record.ts";
import { withAddress } from "./address.ts";
import { type ControlPath, type ControlRequest, replySchema } from "./protocol.ts";

const debug = debugLog("control");

/** One connection to a sandbox's host process. */
export interface Control {
  call(path: ControlPath, body?: object): Promise<unknown>;
  open(wanted: ControlRequest): Promise<BoxProcess>;
}

/** Lends `use` a connection. With `limitMs`, a host that has not answered by then is given up. */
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
  const socket = await withAddress(state.run(record), async (path) => {
    const connection = createConnection(path);
    await once(connection, "connect");
    return connection;
  }).catch(unreachable);
  const session = connect("http://sandbox", { createConnection: () => socket }).on(
    "error",
    debug.dropped("the connection"),
  );
  const timer = limitMs === undefined ? undefined : setTimeout(() => session.destroy(), limitMs);
  const request = (path: ControlPath): ClientHttp2Stream =>
    session
      .request({ ":method": "POST", ":path": path })
      .on("error", debug.dropped("the connection"));

  async function call(path: ControlPath, body: object = {}): Promise<unknown> {
    const ask = async (): Promise<unknown> => json(request(path).end(JSON.stringify(body)));
    const { value, error } = await ask().then(replySchema.parse).catch(unreachable);
    if (error) throw new SandboxError(error.message, { fix: error.fix });
    return value;
  }

  async function open(wanted: ControlRequest): Promise<BoxProcess> {
    await call("/open", wanted);
    const [stdout, stderr] = [
      outputOf(request("/stdout").end()),
      outputOf(request("/stderr").end()),
    ];
    return {
      stdin: request("/stdin"),
      stdout,
      stderr,
      async resize(size) {
        await call("/resize", size).catch(debug.dropped("resize"));
      },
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

/** An output stream of a process. It also ends when the connection breaks. */
function outputOf(stream: ClientHttp2Stream): Readable {
  const output = new PassThrough();
  stream.once("close", () => {
    if (!output.writableEnded) output.end();
  });
  return stream.pipe(output);
}
