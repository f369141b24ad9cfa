import { basename, join } from "node:path";
import type { Env } from "../../common/paths.ts";
import type { StateFolder } from "../../common/state-folder.ts";
import type { Login } from "../../harnesses/shared/personal.ts";
import { type Upstream, upstreamOf } from "../../model-proxy/upstream.ts";
import type { BoxSpec, Mount } from "../../runtime/types.ts";
import { inspect, realPath } from "../../workspace/fs/paths.ts";
import { agentFolder } from "./home.ts";
import { PERSONAL_ROOT } from "./shared.ts";

export const LOGIN_INSIDE = join(PERSONAL_ROOT, "login");

/** Whether someone has signed in inside. The file is the agent's, so the host never opens it. */
export function hasLogin(state: StateFolder, harness: string, { file }: Login): boolean {
  return inspect(join(loginFolder(state, harness), basename(file))) !== undefined;
}

/** The folder that keeps this agent's login for all projects. */
export function loginMount(state: StateFolder, harness: string, user: BoxSpec["user"]): Mount {
  return {
    type: "bind",
    source: agentFolder(loginFolder(state, harness), user),
    target: LOGIN_INSIDE,
    readOnly: false,
  };
}

/** The service that takes a login's tokens. The model proxy passes the agent's own token on. */
export function loginUpstream({ provider }: Login, env: Env): Upstream {
  return { ...upstreamOf(provider, env), ownLogin: true };
}

function loginFolder(state: StateFolder, harness: string): string {
  return join(realPath(state.logins), harness);
}
