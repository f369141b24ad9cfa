import { randomUUID } from "node:crypto";
import { SandboxError } from "../../common/errors.ts";
import { INSIDE } from "../../common/inside.ts";
import { oneLine } from "../../common/text.ts";
import type { Session } from "../../session/session.ts";
import type { SandboxShell } from "./types.ts";
import type { AgentWatchdog } from "./watchdog.ts";

const KEPT_CHARACTERS = 64 * 1024;

/** Opens one shell for all the check's commands, as starting a process is slow on some runtimes. */
export async function openShell(session: Session, watchdog: AgentWatchdog): Promise<SandboxShell> {
  const bash = await watchdog.watch(session.exec(["/bin/bash", "-p"], { cwd: INSIDE.home }));
  const endMarker = `\n${randomUUID()}\n`;
  const waiting: ((output: string) => void)[] = [];
  let unfinished = "";
  bash.stderr.resume();
  bash.stdout.setEncoding("utf8").on("data", (chunk: string) => {
    const outputs = (unfinished + chunk).split(endMarker);
    unfinished = (outputs.pop() ?? "").slice(-KEPT_CHARACTERS);
    for (const output of outputs) waiting.shift()?.(output);
  });

  async function failOnExit(): Promise<never> {
    const status = await bash.exited;
    throw new SandboxError(`the sandbox's shell exited with ${status}: ${oneLine(unfinished)}`);
  }

  return (command) => {
    const output = new Promise<string>((resolve) => waiting.push(resolve));
    bash.stdin.write(`{ ${command}\n} </dev/null 2>&1; printf %s '${endMarker}'\n`);
    return watchdog.watch(Promise.race([output, failOnExit()]));
  };
}
