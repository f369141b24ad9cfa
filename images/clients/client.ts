import { debugLog } from "../../common/debug.ts";
import type { Env } from "../../common/paths.ts";
import { runProgram } from "../../common/run-program.ts";
import { withoutProjectSettings } from "./environment.ts";

const debug = debugLog("clients");

/** One of the host's package clients. Reading its settings never uses the network. */
export interface PackageClient {
  /** Where it downloads from, for a sandbox's network policy. */
  sources(host: ClientHost): Promise<ClientSources>;
  /** Absent if no image is built with this client. */
  build?: {
    /** Matches a Dockerfile that uses the client. */
    usedBy: RegExp;
    settings(host: ClientHost): Promise<ClientSettings>;
  };
}

/** Where a client downloads from. It holds no credential. */
export interface ClientSources {
  urls: string[];
  /** Variables that point the same client in a sandbox at the host's mirrors. */
  env?: Record<string, string>;
  /** Its own CA file, under the name of the variable that would set it. */
  trust?: Record<string, string>;
}

/** What makes a client in a builder stage act as the host's does. It may hold tokens. */
export interface ClientSettings {
  /** Exported by `machine/env`. Empty ones are left out. */
  env?: Record<string, string | undefined>;
  /** By their path under `machine/`. */
  files?: Record<string, string>;
  /** Where the client records its mirror's address and login. They are removed as the step ends. */
  traces?: string[];
  /** Files with more certificate authorities that the client trusts. */
  bundles?: (string | null | undefined)[];
}

/** The machine whose clients are asked. */
export interface ClientHost {
  env: Env;
  /** Runs a client, and returns what it prints. Empty if it is missing or fails. */
  ask(command: string, ...args: string[]): Promise<string>;
  /** Whether a client took too long, so that an answer is missing. */
  timedOut: boolean;
}

/** Asks clients from the root folder, so that no project's settings or programs apply. */
export function openClientHost(
  hostEnv: Env,
  { signal, timeoutMs }: { signal?: AbortSignal; timeoutMs?: number } = {},
): ClientHost {
  const env = withoutProjectSettings(hostEnv);
  const host: ClientHost = {
    env,
    timedOut: false,
    async ask(command, ...args) {
      const result = await runProgram(command, args, {
        env,
        extendEnv: false,
        cwd: "/",
        stdin: "ignore",
        reject: false,
        timeout: timeoutMs,
        cancelSignal: signal,
      });
      if (result.timedOut) host.timedOut = true;
      if (!result.failed) return result.stdout;
      debug(`${command} gave no answer: ${result.code ?? result.signal ?? result.exitCode}`);
      return "";
    },
  };
  return host;
}

/** Makes the `sources` of a client that prints its URLs when it is given this command. */
export function sourcesPrintedBy(command: string, ...args: string[]): PackageClient["sources"] {
  return async (host) => ({ urls: urlsIn(await host.ask(command, ...args)) });
}

export const URL_PATTERN = /https?:\/\/(?:[^\s/]*@)?[^\s"',|]+/g;

/** The URLs in a text, without their credentials and queries. */
export function urlsIn(text: string): string[] {
  return (text.match(URL_PATTERN) ?? [])
    .filter((url) => URL.canParse(url))
    .map((url) => new URL(url))
    .map(({ origin, pathname }) => origin + pathname);
}
