import { tmpdir } from "node:os";
import { execa } from "execa";
import type { Env } from "../../common/paths.ts";

/** What makes a package client in a builder stage act as the host's does. It may hold tokens. */
export interface ClientSettings {
  /** Exported by `machine/env`. Empty ones are left out. */
  env?: Record<string, string | undefined>;
  /** By their path under `machine/`. */
  files?: Record<string, string>;
  /** Where the client writes its mirror's address, login and all. They are removed as the step ends. */
  traces?: string[];
  /** Files with more authorities that the client trusts. */
  bundles?: (string | null | undefined)[];
}

/** A client's answer; empty where the host lacks it, and the stage then uses the client's defaults. */
export async function ask(env: Env, command: string, ...args: string[]): Promise<string> {
  const result = await execa(command, args, {
    env,
    extendEnv: false,
    cwd: tmpdir(),
    stdin: "ignore",
    reject: false,
  });
  return result.failed ? "" : result.stdout;
}
