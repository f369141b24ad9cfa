import { type Command, InvalidArgumentError } from "commander";
import { shellCall } from "../../harnesses/shared/shell-call.ts";
import { loadScript } from "../../mock-model/script-file.ts";
import { serveMockModel } from "../../sandbox/mock.ts";
import { notify, print } from "../output.ts";

export function define(command: Command): void {
  command
    .option("--port <number>", "the port on 127.0.0.1 (default: a free one)", parsePort)
    .option("--script <file>", "a YAML or JSON script (default: the demo)")
    .option("--json", "print the address as JSON")
    .action(serve);
}

async function serve({
  port,
  script: file,
  json,
}: {
  port?: number;
  script?: string;
  json?: boolean;
}): Promise<void> {
  const script = file === undefined ? undefined : loadScript(file, shellCall);
  const { url, close } = await serveMockModel({ script, port });
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, close);
  // One line, so that a test can read the address while the server runs on.
  print(json ? JSON.stringify({ url, port: Number(new URL(url).port) }) : url);
  if (json) return;
  notify(`Point a client at it with any key, and stop it with Ctrl-C:
  ANTHROPIC_BASE_URL=${url}
  OPENAI_BASE_URL=${url}/v1
  GOOGLE_GEMINI_BASE_URL=${url}`);
}

function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65535)
    throw new InvalidArgumentError("Give a number from 0 to 65535.");
  return Number(text);
}
