import { fstatSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { notify } from "../../cli/output.ts";
import { digest, type RunOptions } from "../../cli/run/options.ts";
import { terminalSize } from "../../cli/run/terminal.ts";
import { usageError } from "../../common/errors.ts";
import { oneLine } from "../../common/text.ts";
import type { Context } from "../../config/context.ts";
import { findHarness } from "../../harnesses/registry.ts";
import { realPath } from "../../workspace/fs/paths.ts";
import type { Job } from "../control/protocol.ts";
import { userVariables } from "./env.ts";

/** What the user asked `run` for. It is plain data, so that a background process can be handed it. */
export interface RunRequest {
  /** `name` or `name@version`. */
  harness: string;
  /** The project's real path. */
  project: string;
  job: Job;
  /** From `-e`, `--env-file` and the configuration. */
  variables: Record<string, string>;
  options: RunOptions;
  /** A digest of each flag that was given, and of the job. */
  flags: Record<string, string>;
}

export interface CommandLine extends Pick<RunRequest, "harness" | "options" | "flags"> {
  path: string;
  /** The agent's own arguments. */
  args: string[];
}

/** Checks all that can be checked with no engine. */
export function readRequest(
  context: Context,
  { harness, path, args, options, flags }: CommandLine,
): RunRequest {
  const found = findHarness(harness.split("@")[0] ?? "", context.harnesses);
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    throw usageError(
      `"${oneLine(path)}" is not a folder.`,
      "Name the project's folder. A prompt goes after -p",
    );
  }
  const { variables, notices } = userVariables(context, found, options);
  for (const notice of notices) notify(`sandbox: ${notice}`);
  const { model, safe = false } = options;
  const prompt =
    options.prompt ?? (found.probes && args.length === 0 ? demoPrompt(options) : undefined);
  // With nothing to do, a detached agent waits on a terminal for someone to connect.
  const waiting = options.detach && args.length === 0 ? { columns: 80, rows: 24 } : undefined;
  const job = {
    prompt,
    model,
    safe,
    args,
    terminal: prompt === undefined ? (terminalSize() ?? waiting) : undefined,
  };
  return {
    harness,
    project: realPath(resolve(path)),
    job,
    variables,
    options,
    flags: { ...flags, job: digest([prompt, args]) },
  };
}

/** With no terminal for its TUI and nothing piped in, an agent has no task, and `--mock` would show nothing. */
function demoPrompt({ mock, detach }: RunOptions): string | undefined {
  return mock && !detach && !terminalSize() && fstatSync(0).isCharacterDevice()
    ? "Show the demo."
    : undefined;
}
