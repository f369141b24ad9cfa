import type { Redirection } from "unbash";
import { expandParts, expandText, expandWord } from "./expand.ts";
import type { ShellModel } from "./shell.ts";
import { CONNECTED, ENVIRONMENT } from "./values.ts";

const SOCKET = /^\/dev\/(?:tcp|udp)\//;

interface Output {
  path: string;
  append: boolean;
  isStdout: boolean;
}

/** What a command reads, and where it writes. */
interface Streams {
  input: string;
  outputs: Output[];
}

/** Runs `job` with its input and output redirected, and gives what is still printed. */
export function withRedirects(
  shell: ShellModel,
  redirects: readonly Redirection[],
  stdin: string,
  job: (stdin: string) => string,
): string {
  const streams: Streams = { input: stdin, outputs: [] };
  for (const redirect of redirects) applyRedirect(shell, redirect, streams);
  const printed = job(streams.input);
  for (const output of streams.outputs) writeOutput(shell, output, printed);
  if (streams.outputs.some(({ isStdout }) => isStdout)) return "";
  return printed;
}

function applyRedirect(shell: ShellModel, redirect: Redirection, streams: Streams): void {
  if (redirect.type === "HereDoc") {
    const { parts, text } = redirect.body;
    streams.input = parts ? expandParts(shell, parts) : text;
    return;
  }
  if (redirect.type === "HereString") {
    streams.input = redirect.target ? `${expandText(shell, redirect.target)}\n` : "";
    return;
  }
  const { operator, descriptor, target } = redirect;
  if (!target) return;
  const number = descriptor?.type === "FileDescriptor" ? descriptor.value : undefined;
  for (const written of expandWord(shell, target)) {
    const isDescriptor = operator.endsWith("&") && /^(?:\d+|-)$/.test(written);
    const path = isDescriptor ? shell.get(`&${written}`)?.[0] : written;
    if (!path) continue;
    if (SOCKET.test(path)) {
      if (number !== undefined) shell.set(`&${number}`, [path]);
      streams.input = CONNECTED;
    } else if (operator.startsWith("<")) {
      streams.input = shell.read(path);
    }
    if (!operator.includes(">")) continue;
    const append = operator.endsWith(">>") || operator === "<>";
    streams.outputs.push({ path, append, isStdout: (number ?? 1) === 1 });
  }
}

function writeOutput(shell: ShellModel, { path, append, isStdout }: Output, printed: string): void {
  if (path === "/dev/null") return;
  if (SOCKET.test(path)) {
    shell.send();
    if (printed.includes(ENVIRONMENT)) shell.flag("sends-secrets");
  } else if (isStdout) {
    shell.write(path, printed, append);
  } else {
    shell.touch(append ? "write" : "overwrite", path);
  }
}
