import { createHash, randomBytes } from "node:crypto";
import { statSync } from "node:fs";
import { resolve } from "node:path";
import { usageError } from "../../common/errors.ts";
import { newRunId } from "../../common/state-folder.ts";
import { oneLine } from "../../common/text.ts";
import type { Context } from "../../config/context.ts";
import {
  type CheckedRunOptions,
  checkRunOptions,
  givenFlags,
  type RunOptions,
} from "../../config/run-options.ts";
import { findHarness } from "../../harnesses/registry.ts";
import type { TerminalSize } from "../../runtime/types.ts";
import { realPath } from "../../workspace/fs/paths.ts";
import type { AgentJob } from "../control/protocol.ts";
import { readAssignments } from "./env.ts";
import type { Assignment } from "./env-file.ts";

/** What a run was asked to be. It is plain data, so that a background process can be handed it. */
export interface RunRequest {
  /** All that is stored about the run is stored under this. */
  id: string;
  name: string;
  /** `name` or `name@version`. */
  harness: string;
  /** The project's real path. */
  project: string;
  job: AgentJob;
  options: CheckedRunOptions;
  /** From `-e` and `--env-file`. Such a file may be a pipe, which can be read only once. */
  assignments: Assignment[];
}

export interface RunInput {
  harness: string;
  project: string;
  /** The agent's own arguments. */
  args: string[];
  options: RunOptions;
  /** The user's terminal, if there is one. */
  terminal?: TerminalSize;
  /** Something is piped in, which may be the agent's task. */
  hasInput: boolean;
}

const DETACHED_TERMINAL = { columns: 80, rows: 24 };

/** Checks all that can be checked with no engine, and gives the run its id and name. */
export function createRequest(context: Context, input: RunInput): RunRequest {
  const options = checkRunOptions(input.options);
  const harness = findHarness(input.harness.replace(/@.*/s, ""), context.harnesses);
  if (!statSync(input.project, { throwIfNoEntry: false })?.isDirectory()) {
    const fix = "Name the project's folder. A prompt goes after -p";
    throw usageError(`"${oneLine(input.project)}" is not a folder.`, fix);
  }
  return {
    id: newRunId(),
    name: options.name ?? inventName(harness.name),
    harness: input.harness,
    project: realPath(resolve(input.project)),
    job: planJob(input, options, harness.probes !== undefined),
    options,
    assignments: readAssignments(options),
  };
}

/** A digest of each flag that was given, and of the job. A value itself may be a secret. */
export function flagDigests({ options, job }: RunRequest): Record<string, string> {
  const digests: Record<string, string> = {};
  for (const [flag, value] of [...givenFlags(options), ["job", [job.prompt, job.args]] as const]) {
    digests[flag] = createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 8);
  }
  return digests;
}

function planJob(input: RunInput, options: CheckedRunOptions, isAgent: boolean): AgentJob {
  const { args, terminal, hasInput } = input;
  const { prompt, model, safe = false } = options;
  const job = { model, safe, args };
  if (prompt !== undefined) return { ...job, prompt };
  if (terminal) return { ...job, terminal };
  if (args.length > 0) return job;
  // With nothing to do, a detached agent waits on a terminal of its own for someone to connect.
  if (options.detach) return { ...job, terminal: DETACHED_TERMINAL };
  // Without a task, the mock model would show nothing.
  if (options.mock && isAgent && !hasInput) return { ...job, prompt: "Show the demo." };
  return job;
}

/** Such as `codex-3fa9c1`. */
function inventName(harness: string): string {
  const stem = harness
    .slice(0, 12)
    .replace(/[^a-z\d]+/g, "-")
    .replace(/-$/, "");
  return `${stem}-${randomBytes(3).toString("hex")}`;
}
