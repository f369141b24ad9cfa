import { hideFromDebugLog } from "../../common/debug.ts";
import { SandboxError, usageError } from "../../common/errors.ts";
import type { Env } from "../../common/paths.ts";
import type { Context } from "../../config/context.ts";
import type { RunOptions } from "../../config/run-options.ts";
import type { Login } from "../../harnesses/shared/personal.ts";
import type { Harness } from "../../harnesses/types.ts";
import { resolveUpstream, type Upstream } from "../../model-proxy/upstream.ts";
import { hasLogin, loginUpstream } from "../personal/login.ts";

/** How an agent reaches its model. */
export interface ModelAccess {
  /** The service behind the model proxy. Absent with `--mock`, and for an agent that uses none. */
  upstream?: Upstream;
  /** Set when the agent signs in by itself. */
  login?: Login;
  /** The key of an agent that talks only to its vendor, for which no placeholder will do. */
  env: Record<string, string>;
  /** The vendor's hosts that the agent must reach. */
  hosts: string[];
  notices: string[];
}

const NO_ACCESS: ModelAccess = { env: {}, hosts: [], notices: [] };

/** Chooses the host's key, or where there is none or with `--login`, a login made inside. */
export function chooseModelAccess(
  context: Context,
  harness: Harness,
  options: Pick<RunOptions, "login" | "mock" | "prompt">,
): ModelAccess {
  const { name, title, providers } = harness;
  const login = harness.personal?.login;
  if (options.login && !login) {
    throw usageError(`${title} has no sign-in that works inside.`, "Leave out --login");
  }
  if (providers.length === 0) return vendorAccess(harness, context.env, options.mock);
  if (options.mock) return NO_ACCESS;
  if (!login || (!options.login && hasKey(harness, context.env))) {
    return { ...NO_ACCESS, upstream: resolveUpstream(providers, context.env) };
  }

  const isSignedIn = hasLogin(context.paths.state, name, login);
  if (!options.login) {
    try {
      // A local model needs only an address.
      return { ...NO_ACCESS, upstream: resolveUpstream(providers, context.env) };
    } catch (error) {
      if (!(error instanceof SandboxError && error.fix)) throw error;
      const fix = `${error.fix} To sign in with a subscription, add --login.`;
      if (!isSignedIn) throw usageError(error.message, fix);
    }
  }
  if (!isSignedIn && options.prompt !== undefined) {
    const fix = `Sign in first, on a terminal: sandbox run ${name} --login`;
    throw usageError(`${title} is not signed in, and cannot ask you with -p.`, fix);
  }
  return {
    env: {},
    login,
    upstream: loginUpstream(login, context.env),
    hosts: login.hosts,
    notices: isSignedIn ? [] : [`To sign in, ${login.how}.`],
  };
}

/** What an agent that talks only to its vendor needs inside. Throws if its key is not set. */
export function vendorAccess({ title, probes }: Harness, hostEnv: Env, mock = false): ModelAccess {
  if (!probes?.account) return NO_ACCESS;
  const { needs, variables = [], hosts = [] } = probes.account;
  if (mock) {
    const problem = `${title} talks only to its vendor, so --mock cannot drive it.`;
    throw usageError(problem, `It needs ${needs}.`);
  }
  const access: ModelAccess = { env: {}, hosts, notices: [] };
  for (const name of variables) {
    const key = hostEnv[name]?.trim();
    if (!key) continue;
    hideFromDebugLog(key);
    access.env[name] = key;
    access.notices.push(
      `${title} gets ${name} itself, and can read it. It may reach ${hosts.join(", ")}.`,
    );
  }
  if (variables.length > 0 && access.notices.length === 0) {
    throw usageError(`${title} needs ${needs}.`, `Set ${variables.join(" or ")}.`);
  }
  return access;
}

/** Whether the host has a key for one of the agent's services, or has chosen one of them. */
function hasKey({ providers }: Harness, env: Env): boolean {
  return providers.some(({ credentials, switchVariable }) => {
    if (switchVariable && env[switchVariable]) return true;
    return credentials.some(({ variable }) => env[variable]);
  });
}
