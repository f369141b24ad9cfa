import { randomInt, randomUUID } from "node:crypto";
import { shellQuote } from "../../common/text.ts";
import type { BoxProcess, ExecSpec, TerminalSize } from "../types.ts";
import { isShared, OPENSHELL_SCRIPTS, runInside, type SshTarget, ssh, WITH_RELAY } from "./ssh.ts";

const KILLED = 137;

export type StartProcess = (spec: ExecSpec) => BoxProcess;

/**
 * Opens the way for one of the agent's processes, confined to `folders`. The result starts it. Its variables and
 * arguments are in no argv out here.
 */
export function prepareExec(link: SshTarget, folders: string[], terminal: boolean): StartProcess {
  // A terminal would garble the description, which then comes through a named pipe, as do its later sizes.
  const pipe = `/tmp/.sandbox-${randomUUID()}`;
  const makePipe = terminal ? `mkfifo -m 600 ${pipe} 2>/dev/null; ` : "";
  const enter = [`${OPENSHELL_SCRIPTS}/enter`, terminal ? pipe : "-", ...folders]
    .map(shellQuote)
    .join(" ");
  // `halt` knows the process and its children by this limit.
  const mark = randomInt(1, 1_000_000);
  const child = ssh(link, `${makePipe}ulimit -x ${mark} && exec ${enter}`, [
    ...WITH_RELAY,
    terminal ? "-tt" : "-T",
  ]);
  const control = terminal ? ssh(link, `${makePipe}exec cat >${pipe}`, WITH_RELAY) : child;
  const resize = async (size: TerminalSize): Promise<void> => {
    if (terminal) control.stdin.write(hex(size.rows, 4) + hex(size.columns, 4));
  };
  // ssh has one status for all its own faults. A process whose connection has gone was killed with it.
  const exited = child.status
    .then((status) => (status === 255 && !isShared(link) ? KILLED : status))
    .finally(() => terminal && control.stdin.end());
  const hangUp = (): void =>
    void runInside(link, `${OPENSHELL_SCRIPTS}/halt HUP ${mark}`).catch(() => {});
  return (spec) => {
    control.stdin.write(describeProcess(spec));
    if (spec.terminal) resize(spec.terminal);
    return {
      stdin: child.stdin,
      stdout: child.stdout,
      stderr: child.stderr,
      resize,
      exited,
      hangUp,
    };
  };
}

/** In the form that images/rootfs/opt/sandbox/openshell/enter reads. */
export function describeProcess({ argv, env, cwd }: ExecSpec): Buffer {
  const words = [
    cwd,
    ...Object.entries(env).map(([name, value]) => `${name}=${value}`),
    "",
    ...argv,
  ];
  const body = Buffer.from(words.map((word) => `${word.replaceAll("\0", "")}\0`).join(""));
  return Buffer.concat([Buffer.from(hex(body.length, 8)), body]);
}

function hex(value: number, digits: number): string {
  return value.toString(16).padStart(digits, "0").slice(-digits);
}
