import { stripVTControlCharacters } from "node:util";
import type * as z from "zod";
import { SandboxError } from "../../common/errors.ts";
import type { Env } from "../../common/paths.ts";
import { oneLine } from "../../common/text.ts";

export const INSTALL_OPENSHELL =
  "Install OpenShell 0.1.x, whose package starts a local gateway: https://docs.nvidia.com/openshell";

/** Runs OpenShell's CLI and returns its stdout. A failure is thrown in the CLI's own words. */
export async function openshell(env: Env, args: string[], timeout = 60_000): Promise<string> {
  const { execa } = await import("execa");
  const result = await execa("openshell", args, {
    env: { ...env, NO_COLOR: "1" },
    extendEnv: false,
    // The current folder may be gone by the end of a run.
    cwd: "/",
    // An open stdin can hang it.
    stdin: "ignore",
    // Ctrl-C must not cut a creation or a deletion short.
    detached: true,
    reject: false,
    timeout,
  });
  if (!result.failed) return result.stdout;
  if (result.code === "ENOENT") {
    throw new SandboxError("The openshell command is not on the PATH.", {
      fix: `${INSTALL_OPENSHELL}, or use --runtime docker`,
      code: "NO_RUNTIME",
    });
  }
  const reason = result.timedOut
    ? `no answer in ${timeout / 1000} s`
    : parseCliError(result.stderr);
  const command = args.slice(0, 2).filter((word) => !word.startsWith("-"));
  throw new SandboxError(`openshell ${command.join(" ")}: ${reason || result.shortMessage}`, {
    fix: "sandbox doctor",
  });
}

export async function openshellJson<Reply>(
  env: Env,
  args: string[],
  schema: z.ZodType<Reply>,
): Promise<Reply> {
  const text = await openshell(env, [...args, "-o", "json"], 20_000);
  try {
    return schema.parse(JSON.parse(text));
  } catch (cause) {
    throw new SandboxError(
      `Cannot read the reply to "openshell ${args.join(" ")}": ${oneLine(text)}`,
      { cause },
    );
  }
}

/** The CLI draws an error as a wrapped tree, around a gRPC status. */
export function parseCliError(stderr: string): string {
  const text = stripVTControlCharacters(stderr)
    .replace(/^[\s\S]*?Error: +×/, "")
    .replace(/\s*[├╰]─▶/g, ":")
    .replace(/[\s│]+/g, " ");
  return oneLine(/message: "(.*)"/.exec(text)?.[1] ?? text, 500);
}
