import { homedir } from "node:os";
import { join } from "node:path";
import type Docker from "dockerode";
import * as z from "zod";
import { debugLog } from "../common/debug.ts";
import { usageError } from "../common/errors.ts";
import { readTextIfPresent } from "../common/files.ts";
import type { Env } from "../common/paths.ts";
import { runProgram } from "../common/run-program.ts";

const debug = debugLog("build");

const configSchema = z.object({
  auths: z
    .record(
      z.string(),
      z.object({ auth: z.string().optional(), identitytoken: z.string().optional() }),
    )
    .default({}),
  credsStore: z.string().optional(),
  credHelpers: z.record(z.string(), z.string()).default({}),
});
const helperSchema = z.object({ Username: z.string(), Secret: z.string() });

/** The login that `docker login` stored for a registry, in its file or with a credential helper. */
export async function registryLogin(env: Env, registry: string): Promise<Docker.AuthConfig> {
  const { auths, credsStore, credHelpers } = readConfig(env);
  const storedHost = registry === "docker.io" ? `index.${registry}` : registry;
  const serveraddress = Object.keys(auths).find((key) => hostOf(key) === storedHost) ?? registry;
  const helper = credHelpers[registry] ?? credsStore;
  const fromHelper = helper && (await askCredentialHelper(helper, serveraddress, env));
  if (fromHelper) return { serveraddress, ...fromHelper };
  const { auth = "", identitytoken } = auths[serveraddress] ?? {};
  const [username, ...password] = Buffer.from(auth, "base64").toString().split(":");
  const login = { serveraddress, username, password: password.join(":") };
  if (!identitytoken) return login;
  return Object.assign(login, { identitytoken });
}

/**
 * The registry that a reference names. As with `docker`, a first part with no dot or port is a
 * user's name.
 */
export function registryOf(reference: string): string | undefined {
  return /^([^/]*[.:][^/]*|localhost)\//.exec(reference)?.[1];
}

async function askCredentialHelper(
  helper: string,
  serverAddress: string,
  env: Env,
): Promise<Record<string, string> | undefined> {
  const program = `docker-credential-${helper}`;
  const options = { input: serverAddress, env, extendEnv: false, reject: false };
  const { failed, stdout } = await runProgram(program, ["get"], options);
  if (failed) {
    debug(`${program} has no login for ${serverAddress}`);
    return undefined;
  }
  const { Username, Secret } = helperSchema.parse(JSON.parse(stdout));
  if (Username === "<token>") return { identitytoken: Secret };
  return { username: Username, password: Secret };
}

function hostOf(address: string): string | undefined {
  return address.replace(/^https?:\/\//, "").split("/")[0];
}

function readConfig(env: Env): z.output<typeof configSchema> {
  const file = join(env.DOCKER_CONFIG || join(env.HOME || homedir(), ".docker"), "config.json");
  try {
    return configSchema.parse(JSON.parse(readTextIfPresent(file)?.trim() || "{}"));
  } catch {
    // The parser's message is left out, because it could quote a password.
    throw usageError(`Cannot read the logins in ${file}.`, "Mend or remove that file");
  }
}
