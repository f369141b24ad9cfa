import { createInterface } from "node:readline";
import { stripVTControlCharacters } from "node:util";
import * as z from "zod";
import { debugLog } from "../common/debug.ts";
import { codeOf, messageOf, SandboxError } from "../common/errors.ts";

const debug = debugLog("build");

const messageSchema = z.object({
  stream: z.string().optional(),
  status: z.string().optional(),
  error: z.string().optional(),
  errorDetail: z.object({ message: z.string().optional() }).optional(),
  aux: z.object({ ID: z.string().optional(), Digest: z.string().optional() }).optional(),
});

type Message = z.output<typeof messageSchema>;
type Log = NodeJS.ReadableStream | Promise<NodeJS.ReadableStream>;
type Outcome = NonNullable<Message["aux"]>;

/** How many lines of a failed step's output the error shows. */
const LINES_KEPT = 4;

/** The engine has no room for an image, so no other way of getting it would help. */
export class EngineDiskFullError extends SandboxError {}

/**
 * Reads the log of a build, pull, import or push to its end, and returns the ID or digest that it
 * reports. The engine answers 200 and reports a failure in mid-stream. Such a failure is thrown,
 * with the last lines of output. `onContainer` gets the ID of each build step's container.
 */
export async function followLog(
  log: Log,
  what: string,
  detail?: (text: string) => void,
  onContainer?: (id: string) => void,
): Promise<Outcome> {
  let outcome: Outcome = {};
  let recent: string[] = [];
  for await (const { stream, status, error, errorDetail, aux } of readMessages(log, what)) {
    const problem = (errorDetail?.message ?? error)?.trim();
    if (problem) throw describeFailure(what, problem, recent);
    outcome = { ...outcome, ...aux };
    const text = stream ?? status ?? "";
    const container = /^ ---> Running in ([\da-f]{12})\n$/.exec(text)?.[1];
    if (container) onContainer?.(container);
    const lines = readableLines(text);
    if (/^Step \d+\//i.test(text)) debug(`${what}: ${lines[0]}`);
    recent = [...recent, ...lines].slice(-LINES_KEPT);
    detail?.(recent.at(-1) ?? "");
  }
  return outcome;
}

/** Output without colours, the engine's bookkeeping, and the login in any mirror's address. */
function readableLines(output: string): string[] {
  return stripVTControlCharacters(output)
    .replace(/:\/\/[^\s/]+@/g, "://***@")
    .split(/[\r\n]+/)
    .filter((line) => !/^\s*(--->|Removing intermediate|$)/.test(line));
}

async function* readMessages(log: Log, what: string): AsyncGenerator<Message> {
  try {
    const lines = createInterface({ input: await log });
    // The connection may also break after a failure has ended the reading.
    lines.on("error", debug.dropped(`${what}: read the log`));
    for await (const line of lines) {
      if (line.trim()) yield messageSchema.parse(JSON.parse(line));
    }
  } catch (error) {
    const code = codeOf(error);
    if (code === "ECONNRESET" || code === "EPIPE") {
      throw describeFailure(what, "the engine closed the connection. See: sandbox doctor", []);
    }
    throw describeFailure(what, messageOf(error).trim(), []);
  }
}

function describeFailure(what: string, problem: string, recent: string[]): SandboxError {
  if (/no space left on device|enough free space/i.test([problem, ...recent].join())) {
    return new EngineDiskFullError(`Could not ${what}: no space left on the engine's disk.`, {
      fix: "Free some space, for instance with: sandbox image prune",
    });
  }
  const lines = [`Could not ${what}: ${problem}`];
  if (/non-zero code|exit status/.test(problem)) lines.push(...recent.map((line) => `  | ${line}`));
  return new SandboxError(lines.join("\n"));
}
