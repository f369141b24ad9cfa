import { homedir } from "node:os";
import { join } from "node:path";
import type Docker from "dockerode";
import * as z from "zod";
import { usageError } from "../common/errors.ts";
import { readTextIfPresent } from "../common/files.ts";
import type { Env } from "../common/paths.ts";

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
  const isHub = registry === "docker.io";
  const matches = (key: string): boolean =>
    key.replace(/^https?:\/\//, "").split("/")[0] === (isHub ? `index.${registry}` : registry);
  const serveraddress = Object.keys(auths).find(matches) ?? registry;
  const helper = credHelpers[registry] ?? credsStore;
  if (helper) {
    const { execa } = await import("execa");
    const options = { input: serveraddress, env, extendEnv: false, reject: false };
    const { failed, stdout } = await execa(`docker-credential-${helper}`, ["get"], options);
    if (!failed) {
      const { Username, Secret } = helperSchema.parse(JSON.parse(stdout));
      const login =
        Username === "<token>"
          ? { identitytoken: Secret }
          : { username: Username, password: Secret };
      return { serveraddress, ...login };
    }
  }
  const { auth = "", identitytoken } = auths[serveraddress] ?? {};
  const [username, ...password] = Buffer.from(auth, "base64").toString().split(":");
  return {
    serveraddress,
    username,
    password: password.join(":"),
    ...(identitytoken && { identitytoken }),
  };
}

/** The registry that a reference names. As with `docker`, a first part with no dot or port is a user's name. */
export function registryOf(reference: string): string | undefined {
  return /^([^/]*[.:][^/]*|localhost)\//.exec(reference)?.[1];
}

function readConfig(env: Env): z.output<typeof configSchema> {
  const file = join(env.DOCKER_CONFIG || join(env.HOME || homedir(), ".docker"), "config.json");
  try {
    return configSchema.parse(JSON.parse(readTextIfPresent(file)?.trim() || "{}"));
  } catch {
    // The parser's message could quote a password.
    throw usageError(`Cannot read the logins in ${file}.`, "Mend or remove that file");
  }
}
