import { addAbortSignal, Readable } from "node:stream";
import { finished } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type Docker from "dockerode";
import type { BoxProcess, ExecSpec } from "../types.ts";
import type { Engine } from "./engine.ts";
import { hijack, splitOutput } from "./streams.ts";

/** Starts a process in a running container. `user` is `uid:gid`, and `cut` breaks off its stdio. */
export async function execInContainer(
  engine: Engine,
  container: string,
  user: string,
  { argv, env, cwd, terminal }: ExecSpec,
  cut: AbortSignal,
): Promise<BoxProcess> {
  const Tty = terminal !== undefined;
  // Engines before API 1.42 cannot start a terminal at a given size.
  const sized = terminal
    ? ["/bin/sh", "-c", `stty rows ${terminal.rows} cols ${terminal.columns}; exec "$@"`, "sh"]
    : [];
  const exec = await engine.api.getContainer(container).exec({
    Cmd: [...sized, ...argv],
    Env: Object.entries(env).map(([name, value]) => `${name}=${value}`),
    WorkingDir: cwd,
    User: user,
    Tty,
    AttachStdin: true,
    AttachStdout: true,
    AttachStderr: true,
    // The engine's own Ctrl-P Ctrl-Q would hold back each Ctrl-P, and could cut the agent off from its terminal.
    DetachKeys: "ctrl-^,ctrl-@,ctrl-^,ctrl-@,ctrl-^",
  });
  const socket = await hijack(engine, `/exec/${exec.id}/start`, { Detach: false, Tty });
  addAbortSignal(cut, socket).on("error", () => {});
  const { stdout, stderr } = Tty
    ? { stdout: socket, stderr: Readable.from([]) }
    : splitOutput(socket);
  const drained = Promise.allSettled(
    [stdout, stderr].map((stream) => finished(stream, { writable: false })),
  );
  let resized = Promise.resolve();
  return {
    stdin: socket,
    stdout,
    stderr,
    // One at a time, or an earlier size could arrive last. The process may have ended since the window changed.
    resize({ columns, rows }) {
      resized = resized.then(() => exec.resize({ w: columns, h: rows })).catch(() => {});
      return resized;
    },
    exited: drained.then(() => exitStatus(exec)).finally(() => socket.destroy()),
  };
}

/** What a shell reports for SIGKILL, which is how a process ends when its container goes away. */
const KILLED = 137;

async function exitStatus(exec: Docker.Exec): Promise<number> {
  for (let pause = 2; ; pause = Math.min(pause * 2, 200)) {
    const state = await exec.inspect().catch(() => undefined);
    if (!state?.Running) return state?.ExitCode ?? KILLED;
    await sleep(pause);
  }
}
