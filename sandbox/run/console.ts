import { PassThrough, Writable } from "node:stream";
import { ignore } from "../../common/splice.ts";
import type { BoxProcess, TerminalSize } from "../../runtime/types.ts";
import { LEFT } from "../control/protocol.ts";
import type { LogName, LogWriter } from "../state/output-log.ts";
import type { Screen } from "./screen.ts";

/** Stands in for the user's terminal while an agent runs in the background. One viewer at a time can look on. */
export interface Console {
  /** The agent's exit status. */
  exited: Promise<number>;
  /** The agent as a viewer sees it, until `gone` or the next viewer. */
  view(size: TerminalSize | undefined, gone: Promise<unknown>): BoxProcess;
}

export interface ConsoleOptions {
  logs: Record<LogName, LogWriter>;
  terminal?: TerminalSize;
  /** Output waits for the first viewer, who must miss none of it, or else for this. Absent: nobody is expected. */
  awaited?: Promise<unknown>;
  /** The awaited viewer of a headless agent has gone before it ended, as on Ctrl-C. */
  onAbandoned(): void;
}

interface Viewer {
  stdout: PassThrough;
  stderr: PassThrough;
  end(status: number): void;
}

/** Scrolls what the viewer's terminal shows out of the way, and starts at its top. */
const clearing = (rows: number): string => `${"\r\n".repeat(rows)}\x1b[H`;

export async function openConsole(agent: BoxProcess, options: ConsoleOptions): Promise<Console> {
  const { logs, terminal, awaited, onAbandoned } = options;
  let viewer: Viewer | undefined;
  let hasShown = false;
  let isAwaited = awaited !== undefined;
  const answer = (text: string): void =>
    void (viewer || agent.stdin.writableNeedDrain || agent.stdin.write(text));
  const screen: Screen | undefined =
    terminal && new (await import("./screen.ts")).Screen(terminal, answer);
  agent.stdin.on("error", ignore);

  let release: () => void = ignore;
  const released = new Promise<unknown>((resolve) => {
    release = () => resolve(undefined);
    if (awaited) awaited.then(resolve);
    else release();
  });
  // The slowest of the screen and the viewer sets the pace, so a flood costs no memory.
  const carry = async (name: LogName): Promise<void> => {
    await released;
    for await (const bytes of agent[name]) {
      hasShown = true;
      logs[name].write(bytes);
      await screen?.write(bytes);
      if (viewer) await send(viewer[name], bytes);
    }
  };
  const exited = Promise.allSettled([carry("stdout"), carry("stderr")]).then(() => agent.exited);

  function view(size: TerminalSize | undefined, gone: Promise<unknown>): BoxProcess {
    const [stdout, stderr] = [new PassThrough(), new PassThrough()];
    // Whoever started a headless agent has its stdin. A terminal outlives its viewers.
    const isStarter = isAwaited && !screen;
    isAwaited = false;
    const resize = (to: TerminalSize): Promise<void> => {
      screen?.resize(to);
      return screen ? agent.resize(to) : Promise.resolve();
    };
    viewer?.end(LEFT);
    const status = new Promise<number>((resolve) => {
      const end = (how: number): void => {
        if (viewer?.stdout === stdout) viewer = undefined;
        for (const stream of [stdout, stderr]) stream.end().emit("drain");
        resolve(how);
      };
      viewer = { stdout, stderr, end };
      gone.then(() => {
        if (isStarter && viewer?.stdout === stdout) onAbandoned();
        end(LEFT);
      });
      exited.then(end);
    });
    if (screen && size) {
      void resize(size);
      if (hasShown) stdout.write(clearing(size.rows) + screen.picture());
    }
    release();
    const stdin = new Writable({
      write: (bytes, _encoding, done) =>
        viewer?.stdout === stdout && agent.stdin.writable
          ? agent.stdin.write(bytes, () => done())
          : done(),
      final(done) {
        if (isStarter) agent.stdin.end();
        done();
      },
    });
    return { stdin, stdout, stderr, resize, exited: status };
  }

  return { exited, view };
}

async function send(stream: PassThrough, bytes: Buffer): Promise<void> {
  if (!stream.write(bytes)) await new Promise((resolve) => stream.once("drain", resolve));
}
