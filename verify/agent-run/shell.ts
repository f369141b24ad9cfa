import { randomUUID } from "node:crypto";
import { SandboxError } from "../../common/errors.ts";
import { INSIDE } from "../../common/inside.ts";
import { oneLine } from "../../common/text.ts";
import type { Session } from "../../session/session.ts";
import type { Watchdog } from "./watchdog.ts";

/** Runs a command as the agent's user, and gives the end of what it printed. */
export type Shell = (command: string) => Promise<string>;

const KEPT_CHARACTERS = 64 * 1024;

/** One shell for all of the check's own commands, because starting a process is slow on some runtimes. */
export async function openShell(session: Session, watchdog: Watchdog): Promise<Shell> {
  const { stdin, stdout, stderr, exited } = await watchdog.watch(
    session.exec(["/bin/bash", "-p"], { cwd: INSIDE.home }),
  );
  const end = `\n${randomUUID()}\n`;
  const waiting: ((output: string) => void)[] = [];
  let text = "";
  stderr.resume();
  stdout.setEncoding("utf8").on("data", (chunk: string) => {
    const outputs = (text + chunk).split(end);
    text = (outputs.pop() ?? "").slice(-KEPT_CHARACTERS);
    for (const output of outputs) waiting.shift()?.(output);
  });
  const gone = exited.then((status): never => {
    throw new SandboxError(`the sandbox's shell exited with ${status}: ${oneLine(text)}`);
  });
  gone.catch(() => {});

  return (command) => {
    const output = new Promise<string>((resolve) => waiting.push(resolve));
    stdin.write(`{ ${command}\n} </dev/null 2>&1; printf %s '${end}'\n`);
    return watchdog.watch(Promise.race([output, gone]));
  };
}
