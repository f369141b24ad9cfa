import { PassThrough, Writable } from "node:stream";
import { debugLog } from "../../common/debug.ts";
import type { BoxProcess, TerminalSize } from "../../runtime/types.ts";
import { LEFT } from "../control/protocol.ts";
import type { OutputName, WriteOutput } from "../state/output-log.ts";
import type { SandboxProcess } from "./processes.ts";
import type { Screen } from "./screen.ts";

const debug = debugLog("run");

/** Stands in for the user's terminal while an agent runs in the background. */
export interface AgentConsole {
  /** The agent's exit status. */
  exited: Promise<number>;
  /** The agent as one viewer sees it, until `gone` or the next viewer. */
  view(size: TerminalSize | undefined, gone: Promise<unknown>): BoxProcess;
}

export interface ConsoleOptions {
  writeOutput: WriteOutput;
  terminal?: TerminalSize;
  /** Set if a viewer is expected. Output then waits for that viewer, or for this. */
  viewerGone?: Promise<unknown>;
}

interface Viewer {
  stdout: PassThrough;
  stderr: PassThrough;
  end(status: number): void;
}

export async function openConsole(
  agent: SandboxProcess,
  { writeOutput, terminal, viewerGone }: ConsoleOptions,
): Promise<AgentConsole> {
  let viewer: Viewer | undefined;
  let hasOutput = false;
  let expectsViewer = viewerGone !== undefined;
  let screen: Screen | undefined;
  if (terminal) {
    const { Screen } = await import("./screen.ts");
    // A viewer's own terminal answers the agent's queries.
    screen = new Screen(terminal, (answer) => {
      if (!viewer && !agent.stdin.writableNeedDrain) agent.stdin.write(answer);
    });
  }
  agent.stdin.on("error", debug.dropped("write to the agent"));

  let releaseOutput: (value?: unknown) => void;
  const outputReleased = new Promise((resolve) => {
    releaseOutput = resolve;
    Promise.resolve(viewerGone).then(resolve);
  });

  /** The slower of the screen and the viewer sets the pace, so a flood costs no memory. */
  async function carry(name: OutputName): Promise<void> {
    await outputReleased;
    for await (const bytes of agent[name]) {
      hasOutput = true;
      writeOutput(name, bytes);
      await screen?.write(bytes);
      if (viewer) await send(viewer[name], bytes);
    }
  }
  const carrying = (["stdout", "stderr"] as const).map((name) =>
    carry(name).catch(debug.dropped(`read the agent's ${name}`)),
  );
  const exited = Promise.all(carrying).then(() => agent.exited);

  async function resize(size: TerminalSize): Promise<void> {
    if (!screen) return;
    screen.resize(size);
    await agent.resize(size);
  }

  function view(size: TerminalSize | undefined, gone: Promise<unknown>): BoxProcess {
    const stdout = new PassThrough();
    const stderr = new PassThrough();
    const isCurrent = (): boolean => viewer?.stdout === stdout;
    // Whoever started a headless agent owns its stdin, and ends it by leaving, as on Ctrl-C.
    const ownsAgent = expectsViewer && !screen;
    expectsViewer = false;
    viewer?.end(LEFT);
    const viewEnded = new Promise<number>((resolve) => {
      function end(status: number): void {
        if (isCurrent()) viewer = undefined;
        for (const stream of [stdout, stderr]) stream.end().emit("drain");
        resolve(status);
      }
      viewer = { stdout, stderr, end };
      exited.then(end);
      gone.then(() => {
        if (ownsAgent && isCurrent()) agent.hangUp();
        end(LEFT);
      });
    });
    if (screen && size) {
      resize(size);
      if (hasOutput) stdout.write(scrollAway(size.rows) + screen.picture());
    }
    releaseOutput();
    const stdin = new Writable({
      write(bytes, _encoding, done) {
        if (isCurrent() && agent.stdin.writable) agent.stdin.write(bytes, () => done());
        else done();
      },
      final(done) {
        if (ownsAgent) agent.stdin.end();
        done();
      },
    });
    return { stdin, stdout, stderr, resize, exited: viewEnded };
  }

  return { exited, view };
}

/** Scrolls what the viewer's terminal shows out of the way, and goes to its top. */
function scrollAway(rows: number): string {
  return `${"\r\n".repeat(rows)}\x1b[H`;
}

async function send(stream: PassThrough, bytes: Buffer): Promise<void> {
  if (!stream.write(bytes)) await new Promise((resolve) => stream.once("drain", resolve));
}
