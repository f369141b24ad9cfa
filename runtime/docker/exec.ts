import { addAbortSignal, type Duplex, Readable } from "node:stream";
import { finished } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type Docker from "dockerode";
import { debugLog } from "../../common/debug.ts";
import type { BoxProcess, ExecSpec, TerminalSize } from "../types.ts";
import type { Engine } from "./engine.ts";
import { hijack, splitOutput } from "./streams.ts";

const debug = debugLog("engine");

/**
 * Starts a process in a running container. `user` is `uid:gid`, and `signal` breaks off its stdio.
 */
export async function execInContainer(
  engine: Engine,
  container: string,
  user: string,
  { argv, env, cwd, terminal }: ExecSpec,
  signal: AbortSignal,
): Promise<BoxProcess> {
  const Tty = terminal !== undefined;
  const exec = await engine.api.getContainer(container).exec({
    Cmd: withTerminalSize(argv, terminal),
    Env: Object.entries(env).map(([name, value]) => `${name}=${value}`),
    WorkingDir: cwd,
    User: user,
    Tty,
    AttachStdin: true,
    AttachStdout: true,
    AttachStderr: true,
    // Detach keys that nobody types. The default, Ctrl-P Ctrl-Q, would hold back each Ctrl-P, and
    // could cut the agent off from its terminal.
    DetachKeys: "ctrl-^,ctrl-@,ctrl-^,ctrl-@,ctrl-^",
  });
  const socket = await hijack(engine, `/exec/${exec.id}/start`, { Detach: false, Tty });
  addAbortSignal(signal, socket).on("error", debug.dropped("a process's stdio"));
  const { stdout, stderr } = outputOf(socket, Tty);
  const drained = Promise.allSettled(
    [stdout, stderr].map((stream) => finished(stream, { writable: false })),
  );
  let resized = Promise.resolve();
  return {
    stdin: socket,
    stdout,
    stderr,
    // Resizes go one at a time, or an earlier size could arrive last. One fails if the process has
    // ended.
    resize({ columns, rows }) {
      resized = resized
        .then(() => exec.resize({ w: columns, h: rows }))
        .catch(debug.dropped("resize a terminal"));
      return resized;
    },
    exited: drained.then(() => exitStatus(exec)).finally(() => socket.destroy()),
  };
}

/** Sets the size with `stty`, because engines before API 1.42 cannot start a terminal at one. */
function withTerminalSize(argv: string[], size: TerminalSize | undefined): string[] {
  if (!size) return argv;
  return ["/bin/sh", "-c", `stty rows ${size.rows} cols ${size.columns}; exec "$@"`, "sh", ...argv];
}

function outputOf(socket: Duplex, hasTerminal: boolean): { stdout: Readable; stderr: Readable } {
  if (hasTerminal) return { stdout: socket, stderr: Readable.from([]) };
  return splitOutput(socket);
}

/** What a shell reports for SIGKILL, which is how a process ends when its container goes away. */
const KILLED = 137;

async function exitStatus(exec: Docker.Exec): Promise<number> {
  for (let pause = 2; ; pause = Math.min(pause * 2, 200)) {
    const state = await exec.inspect().catch(debug.dropped("ask for an exit status"));
    if (!state?.Running) return state?.ExitCode ?? KILLED;
    await sleep(pause);
  }
}
