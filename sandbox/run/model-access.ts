import type { RunOptions } from "../../cli/run/options.ts";
import { SandboxError, usageError } from "../../common/errors.ts";
import type { Context } from "../../config/context.ts";
import type { Login } from "../../harnesses/shared/personal.ts";
import type { Harness } from "../../harnesses/types.ts";
import { resolveUpstream, type Upstream } from "../../model-proxy/upstream.ts";
import { hasLogin, loginUpstream } from "../personal/login.ts";

/** How a run reaches its model. Both are absent for `shell`, and with `--mock`. */
export interface ModelAccess {
  upstream?: Upstream;
  /** The agent signs in by itself. */
  login?: Login;
}

/** The host's key, or where there is none, a login that was made inside. `--login` chooses that in any case. */
export function chooseModelAccess(
  { env, paths }: Context,
  harness: Harness,
  options: RunOptions,
): ModelAccess {
  const { name, title, providers, personal: { login } = {} } = harness;
  if (options.login && !login)
    throw usageError(`${title} has no sign-in that works inside.`, "Leave out --login");
  if (options.mock || providers.length === 0) return {};
  if (
    login &&
    options.login &&
    options.prompt !== undefined &&
    !hasLogin(paths.state, name, login)
  ) {
    const fix = `Sign in first, on a terminal: sandbox run ${name} --login`;
    throw usageError(`${title} is not signed in, and cannot ask you with -p.`, fix);
  }
  if (login && options.login) return { login, upstream: loginUpstream(login, env) };
  try {
    return { upstream: resolveUpstream(providers, env) };
  } catch (error) {
    const isKeyless = !providers.some(
      ({ credentials, switchVariable = "" }) =>
        env[switchVariable] || credentials.some(({ variable }) => env[variable]),
    );
    if (!login || !isKeyless || !(error instanceof SandboxError) || !error.fix) throw error;
    if (hasLogin(paths.state, name, login)) return { login, upstream: loginUpstream(login, env) };
    throw usageError(error.message, `${error.fix} To sign in with a subscription, add --login.`);
  }
}
