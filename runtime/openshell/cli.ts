import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type * as z from "zod";
import { debugLog } from "../../common/debug.ts";
import { SandboxError } from "../../common/errors.ts";
import type { Env } from "../../common/paths.ts";
import { oneLine } from "../../common/text.ts";
import { findSnapFolder } from "./configured.ts";

const debug = debugLog("openshell");

export const INSTALL_OPENSHELL =
  "Install OpenShell 0.1.x, whose package starts a local gateway: https://docs.nvidia.com/openshell";

/** Runs OpenShell's CLI and returns its stdout. A failure is thrown in the CLI's own words. */
export async function runOpenShell(env: Env, args: string[], timeoutMs = 60_000): Promise<string> {
  const { runProgram } = await import("../../common/run-program.ts");
  const result = await runProgram("openshell", args, {
    env: { ...env, NO_COLOR: "1" },
    extendEnv: false,
    // The current folder may be gone by the end of a run.
    cwd: "/",
    // An open stdin can hang the CLI.
    stdin: "ignore",
    // Ctrl-C must not cut a creation or a deletion short.
    detached: true,
    reject: false,
    timeout: timeoutMs,
  });
  const status = result.exitCode ?? result.signal ?? result.code;
  debug(`openshell ${args.join(" ")}: status ${status} after ${Math.round(result.durationMs)} ms`);
  if (!result.failed) return result.stdout;
  if (result.code === "ENOENT") {
    throw new SandboxError("The openshell command is not on the PATH.", {
      fix: `${INSTALL_OPENSHELL}, or use --runtime docker`,
      code: "NO_RUNTIME",
    });
  }
  let reason = parseCliError(result.stderr) || result.shortMessage;
  if (result.timedOut) reason = `no answer in ${timeoutMs / 1000} s`;
  const command = args.slice(0, 2).filter((word) => !word.startsWith("-"));
  throw new SandboxError(`openshell ${command.join(" ")}: ${reason}`, { fix: "sandbox doctor" });
}

/** Runs the CLI with `-o json`, and parses its reply. */
export async function askOpenShell<Reply>(
  env: Env,
  args: string[],
  schema: z.ZodType<Reply>,
): Promise<Reply> {
  const text = await runOpenShell(env, [...args, "-o", "json"], 20_000);
  try {
    return schema.parse(JSON.parse(text));
  } catch (cause) {
    const message = `Cannot read the reply to "openshell ${args.join(" ")}": ${oneLine(text)}`;
    throw new SandboxError(message, { cause });
  }
}

/**
 * Writes `content` to a private YAML file that the CLI can read, for as long as `use` takes. A snap
 * can read neither the state folder, which is hidden, nor this machine's temporary folder.
 */
export async function withFileForCli<Result>(
  env: Env,
  content: object,
  use: (file: string) => Promise<Result>,
): Promise<Result> {
  const parent = findSnapFolder(env) ?? tmpdir();
  mkdirSync(parent, { recursive: true });
  const folder = mkdtempSync(join(parent, "sandbox-openshell-"));
  try {
    const file = join(folder, "input.yaml");
    writeFileSync(file, JSON.stringify(content));
    return await use(file);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Takes the message out of an error, which the CLI draws as a tree around a gRPC status. */
export function parseCliError(stderr: string): string {
  const text = stripVTControlCharacters(stderr)
    .replace(/^[\s\S]*?Error: +×/, "")
    .replace(/\s*[├╰]─▶/g, ":")
    .replace(/[\s│]+/g, " ");
  return oneLine(/message: "(.*)"/.exec(text)?.[1] ?? text, 500);
}
