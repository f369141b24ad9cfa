import { createHash } from "node:crypto";
import { homedir } from "node:os";
import { join } from "node:path";
import * as z from "zod";
import { messageOf, SandboxError } from "../../common/errors.ts";
import { readTextIfPresent } from "../../common/files.ts";
import type { Env } from "../../common/paths.ts";

/**
 * Where the engine that `setup` starts keeps its socket and its data. It is one for the whole
 * machine.
 */
export const PRIVATE_ENGINE = { runDir: "/run/sandbox-engine", dataDir: "/var/lib/sandbox-engine" };

export interface EngineAddress {
  /** In the form of `DOCKER_HOST`. */
  host: string;
  /** The setting that named it. Absent for a usual socket. */
  chosenBy?: string;
  /** Holds `ca.pem`, `cert.pem` and `key.pem`. */
  tlsDir?: string;
}

/**
 * The places to try, in order. An engine that the user named is the only one tried, as with
 * `docker`.
 */
export function listEngineAddresses(env: Env): EngineAddress[] {
  const home = env.HOME || homedir();
  const dockerDir = env.DOCKER_CONFIG || join(home, ".docker");
  if (env.DOCKER_HOST) {
    const tlsDir = env.DOCKER_TLS_VERIFY ? env.DOCKER_CERT_PATH || dockerDir : undefined;
    return [{ host: env.DOCKER_HOST, chosenBy: "DOCKER_HOST", tlsDir }];
  }
  const context =
    env.DOCKER_CONTEXT || readJson(join(dockerDir, "config.json"), configSchema)?.currentContext;
  if (context && context !== "default") return [contextAddress(dockerDir, context)];

  const runtimeDir = env.XDG_RUNTIME_DIR || `/run/user/${process.getuid?.()}`;
  const sockets = [
    "/var/run/docker.sock",
    join(runtimeDir, "docker.sock"),
    ...[".docker/run", ".docker/desktop", ".colima/default", ".orbstack/run", ".rd"].map((folder) =>
      join(home, folder, "docker.sock"),
    ),
    join(runtimeDir, "podman/podman.sock"),
    "/run/podman/podman.sock",
    join(PRIVATE_ENGINE.runDir, "docker.sock"),
  ];
  return sockets.map((path) => ({ host: `unix://${path}` }));
}

const configSchema = z.object({ currentContext: z.string().optional() });
const contextSchema = z.object({ Endpoints: z.object({ docker: z.object({ Host: z.string() }) }) });

function contextAddress(dockerDir: string, name: string): EngineAddress {
  const id = createHash("sha256").update(name).digest("hex");
  const context = readJson(join(dockerDir, "contexts/meta", id, "meta.json"), contextSchema);
  if (!context) {
    throw new SandboxError(`Docker has no context "${name}".`, {
      fix: "Choose one with: docker context use NAME",
      code: "NO_RUNTIME",
    });
  }
  const tlsDir = join(dockerDir, "contexts/tls", id, "docker");
  return {
    host: context.Endpoints.docker.Host,
    chosenBy: `the Docker context "${name}"`,
    tlsDir: readTextIfPresent(join(tlsDir, "ca.pem")) ? tlsDir : undefined,
  };
}

function readJson<Value>(file: string, schema: z.ZodType<Value>): Value | undefined {
  try {
    const text = readTextIfPresent(file);
    if (!text?.trim()) return undefined;
    return schema.parse(JSON.parse(text));
  } catch (cause) {
    throw new SandboxError(`Cannot read ${file}: ${messageOf(cause)}`, {
      code: "NO_RUNTIME",
      cause,
    });
  }
}
