import { Agent } from "node:http";
import type { Socket } from "node:net";
import type { Env } from "../common/paths.ts";
import { dialChosen, startTls } from "../network/dial.ts";
import { targetOfUrl } from "../network/rule.ts";
import { realSystem, type System } from "../network/system.ts";
import { dialUpstream, tunnelThrough, upstreamFor } from "../network/upstream-proxy.ts";

/** The way to one upstream. */
export interface Route {
  /** Keeps its connections alive. */
  agent: Agent;
  /** What a proxy needs before the path of a plain HTTP request. */
  origin: string;
  /** These replace any others of the same name, the key's among them. */
  headers: Record<string, string>;
}

/** Below the minute after which load balancers commonly drop an idle connection. */
const IDLE_MS = 50_000;

/** Goes through the host's own proxy where its variables say so, and trusts the host's CAs. */
export function routeTo(url: URL, env: Env, system: System = realSystem): Route {
  const target = targetOfUrl(url.href);
  if (!target) throw new Error("this is not a host name");
  const secure = url.protocol === "https:";
  const proxy = upstreamFor(target, secure ? "https" : "http", env);

  const dial = async (): Promise<Socket> => {
    const socket = await (proxy ? dialUpstream(proxy, system, env) : dialChosen(target, system));
    if (!secure) return socket;
    const tunnel = proxy ? await tunnelThrough(socket, proxy, target) : socket;
    return startTls(tunnel, target.host, env);
  };

  const agent = Object.assign(new Agent({ keepAlive: true, timeout: IDLE_MS }), {
    createConnection(
      _options: unknown,
      done: (error: Error | null, socket?: Socket) => void,
    ): undefined {
      dial().then((socket) => done(null, socket), done);
    },
  });
  if (proxy && !secure) return { agent, origin: url.origin, headers: proxy.headers };
  return { agent, origin: "", headers: {} };
}
