import { tmpdir } from "node:os";
import * as z from "zod";
import { SandboxError, usageError } from "../common/errors.ts";
import type { Env } from "../common/paths.ts";
import { runProgram } from "../common/run-program.ts";
import { withoutProjectSettings } from "./clients/environment.ts";

/** `--global` keeps out the .npmrc of whatever project the folder is in. */
const OPTIONS = ["--json", "--global", "--ignore-scripts", "--no-update-notifier", "--logs-max=0"];

const failureSchema = z.object({
  error: z.object({ code: z.string().optional(), summary: z.string() }),
});

/** Runs the user's npm, so that their registry, token, proxy and CA apply, and returns its JSON. */
export async function runNpm(
  [verb, spec, ...args]: [verb: string, spec: string, ...args: string[]],
  env: Env,
  cancelSignal?: AbortSignal,
): Promise<unknown> {
  const result = await runProgram("npm", [verb, spec, ...args, ...OPTIONS], {
    env: withoutProjectSettings(env),
    extendEnv: false,
    cwd: tmpdir(),
    stdin: "ignore",
    reject: false,
    cancelSignal,
  });
  cancelSignal?.throwIfAborted();
  const output = parseOutput(result.stdout);
  if (!result.failed) return output;
  const failure = failureSchema.safeParse(output).data?.error;
  throw describeFailure(spec, failure ?? { summary: result.shortMessage });
}

/** The version that a tag such as `latest` stands for now. */
export async function versionOfTag(name: string, tag: string, env: Env): Promise<string> {
  const answer = await runNpm(["view", `${name}@${tag}`, "version"], env);
  const version: unknown = [answer].flat().at(-1);
  if (typeof version === "string" && version !== "") return version;
  throw usageError(
    `The npm registry has no ${name}@${tag}.`,
    `List its tags with: npm dist-tag ls ${name}`,
  );
}

function parseOutput(stdout = ""): unknown {
  if (!/^[[{"]/.test(stdout)) return undefined;
  return JSON.parse(stdout);
}

function describeFailure(
  spec: string,
  { code, summary }: { code?: string; summary?: string },
): SandboxError {
  if (code === "ETARGET" || code === "E404") {
    const name = spec.slice(0, spec.lastIndexOf("@"));
    return usageError(
      `The npm registry has no ${spec}.`,
      `List the versions with: npm view ${name} versions`,
    );
  }
  let problem = summary?.split("\n")[0];
  let fix = "Check npm's registry and proxy with: npm ping";
  if (code === "EINTEGRITY") problem = "its digest does not match the registry's";
  if (code === "ENOSPC") {
    fix = "The disk is full. Free some space, for instance with: sandbox image prune";
  }
  return new SandboxError(`Could not fetch ${spec}: ${problem}`, { fix });
}
