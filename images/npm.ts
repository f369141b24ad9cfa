import { tmpdir } from "node:os";
import { execa } from "execa";
import * as z from "zod";
import { SandboxError, usageError } from "../common/errors.ts";
import type { Env } from "../common/paths.ts";

const failureSchema = z.object({
  error: z.object({ code: z.string().optional(), summary: z.string() }),
});

/** Runs the user's npm for `spec`, so that their registry, token, proxy and CA apply. Returns its JSON. */
export async function runNpm(
  [verb, spec, ...args]: [verb: string, spec: string, ...args: string[]],
  env: Env,
  cancelSignal?: AbortSignal,
): Promise<unknown> {
  // `--global` keeps out the .npmrc of whatever project the folder is in.
  const options = [
    "--json",
    "--global",
    "--ignore-scripts",
    "--no-update-notifier",
    "--logs-max=0",
  ];
  const result = await execa("npm", [verb, spec, ...args, ...options], {
    env,
    extendEnv: false,
    cwd: tmpdir(),
    stdin: "ignore",
    reject: false,
    cancelSignal,
  });
  const output: unknown = /^[[{"]/.test(result.stdout ?? "")
    ? JSON.parse(result.stdout)
    : undefined;
  if (!result.failed) return output;
  const { code, summary } = failureSchema.safeParse(output).data?.error ?? {
    summary: result.shortMessage,
  };
  if (code === "ETARGET" || code === "E404") {
    const name = spec.slice(0, spec.lastIndexOf("@"));
    throw usageError(
      `The npm registry has no ${spec}.`,
      `List the versions with: npm view ${name} versions`,
    );
  }
  const problem =
    code === "EINTEGRITY" ? "its digest does not match the registry's" : summary?.split("\n")[0];
  throw new SandboxError(`Could not fetch ${spec}: ${problem}`, {
    fix:
      code === "ENOSPC"
        ? "The disk is full. Free some space, for instance with: sandbox image prune"
        : "Check npm's registry and proxy with: npm ping",
  });
}

/** The version that a tag such as `latest` stands for now. */
export async function versionOfTag(name: string, tag: string, env: Env): Promise<string> {
  const version = z
    .string()
    .safeParse([await runNpm(["view", `${name}@${tag}`, "version"], env)].flat().at(-1)).data;
  if (!version)
    throw usageError(
      `The npm registry has no ${name}@${tag}.`,
      `List its tags with: npm dist-tag ls ${name}`,
    );
  return version;
}
