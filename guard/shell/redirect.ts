import type { Redirection } from "unbash";
import { expandParts, expandText, expandWord } from "./expand.ts";
import type { ShellModel } from "./shell.ts";
import { CONNECTED, ENVIRONMENT } from "./values.ts";

const SOCKET = /^\/dev\/(?:tcp|udp)\//;

/** Runs `job` with its input and output redirected, and gives what is still printed. */
export function withRedirects(
  shell: ShellModel,
  redirects: readonly Redirection[],
  stdin: string,
  job: (stdin: string) => string,
): string {
  let input = stdin;
  const outputs: { path: string; append: boolean; isStdout: boolean }[] = [];
  for (const redirect of redirects) {
    if (redirect.type === "HereDoc") {
      input = redirect.body.parts ? expandParts(shell, redirect.body.parts) : redirect.body.text;
    } else if (redirect.type === "HereString")
      input = redirect.target ? `${expandText(shell, redirect.target)}\n` : "";
    else if (redirect.target) {
      const { operator, descriptor } = redirect;
      const number = descriptor?.type === "FileDescriptor" ? descriptor.value : undefined;
      for (const written of expandWord(shell, redirect.target)) {
        const isDescriptor = operator.endsWith("&") && /^(?:\d+|-)$/.test(written);
        const path = isDescriptor ? shell.get(`&${written}`)?.[0] : written;
        if (!path) continue;
        if (SOCKET.test(path)) {
          if (number !== undefined) shell.set(`&${number}`, [path]);
          input = CONNECTED;
        } else if (operator.startsWith("<")) input = shell.read(path);
        if (operator.includes(">")) {
          outputs.push({
            path,
            append: operator.endsWith(">>") || operator === "<>",
            isStdout: (number ?? 1) === 1,
          });
        }
      }
    }
  }
  const output = job(input);
  for (const { path, append, isStdout } of outputs) {
    if (SOCKET.test(path)) {
      shell.send();
      if (output.includes(ENVIRONMENT)) shell.flag("sends-secrets");
    } else if (path === "/dev/null") continue;
    else if (isStdout) shell.write(path, output, append);
    else shell.touch(append ? "write" : "overwrite", path);
  }
  return outputs.some(({ isStdout }) => isStdout) ? "" : output;
}
