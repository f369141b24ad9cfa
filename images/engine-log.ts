import { createInterface } from "node:readline";
import * as z from "zod";
import { codeOf, messageOf, SandboxError } from "../common/errors.ts";

const messageSchema = z.object({
  stream: z.string().optional(),
  status: z.string().optional(),
  error: z.string().optional(),
  errorDetail: z.object({ message: z.string().optional() }).optional(),
  aux: z.object({ ID: z.string().optional(), Digest: z.string().optional() }).optional(),
});

type Log = NodeJS.ReadableStream | Promise<NodeJS.ReadableStream>;
type Outcome = NonNullable<z.output<typeof messageSchema>["aux"]>;

/**
 * Reads the log of a build, pull, import or push to its end, and returns the ID or digest that it reported.
 * The engine answers 200 and reports a failure in mid-stream; that is thrown, with the last lines of output.
 */
export async function followLog(
  log: Log,
  what: string,
  detail: (text: string) => void,
): Promise<Outcome> {
  let outcome: Outcome = {};
  let recent: string[] = [];
  for await (const { stream, status, error, errorDetail, aux } of messagesOf(log, what)) {
    const problem = (errorDetail?.message ?? error)?.trim();
    if (problem) throw failure(what, problem, recent);
    outcome = { ...outcome, ...aux };
    // biome-ignore lint/suspicious/noControlCharactersInRegex: the engine colours a step's stderr
    const plain = (stream ?? status ?? "").replace(/\x1b\[[\d;]*m/g, "");
    // A package client's error may quote a mirror's address, login and all.
    const lines = plain.replace(/:\/\/[^\s/]+@/g, "://***@").split(/[\r\n]+/);
    recent = [
      ...recent,
      ...lines.filter((text) => !/^\s*(--->|Removing intermediate|$)/.test(text)),
    ].slice(-4);
    detail(recent.at(-1) ?? "");
  }
  return outcome;
}

async function* messagesOf(log: Log, what: string): AsyncGenerator<z.output<typeof messageSchema>> {
  try {
    // The connection may also break after a failure has ended the reading.
    for await (const line of createInterface({ input: await log }).on("error", () => {}))
      if (line.trim()) yield messageSchema.parse(JSON.parse(line));
  } catch (error) {
    const isCut = ["ECONNRESET", "EPIPE"].includes(codeOf(error) ?? "");
    throw failure(
      what,
      isCut ? "the engine closed the connection. See: sandbox doctor" : messageOf(error).trim(),
      [],
    );
  }
}

function failure(what: string, problem: string, recent: string[]): SandboxError {
  if (/no space left on device|enough free space/i.test([problem, ...recent].join())) {
    return new SandboxError(`Could not ${what}: no space left on the engine's disk.`, {
      fix: "Free some space, for instance with: sandbox image prune",
    });
  }
  const output = /non-zero code|exit status/.test(problem)
    ? recent.map((line) => `\n  | ${line}`).join("")
    : "";
  return new SandboxError(`Could not ${what}: ${problem}${output}`);
}
