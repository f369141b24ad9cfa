import { type ChildProcess, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { debugLog } from "../../common/debug.ts";
import type { PolicyEndpoint } from "./policy.ts";
import type { SshTarget } from "./ssh.ts";

const debug = debugLog("openshell");

const DENIAL =
  /\] (?:NET|HTTP):\w+ \[\w+\] DENIED .*? -> (?:[A-Z]+ (https?):\/\/)?(\w[\w.-]{0,253})(?::(\d{1,5}))?[/ ]/;

/** The log is replayed from its start, so reading it can wait until the agent is under way. */
const START_DELAY_MS = 500;

/** Reports each connection that OpenShell's policy refuses. Returns a function that stops it. */
export function followDenials(
  { env, record }: SshTarget,
  report: (endpoint: PolicyEndpoint) => void,
): () => void {
  const args = ["logs", record.name, "--tail", "--source", "sandbox"];
  let running: ChildProcess | undefined;

  function follow(): void {
    const startedAt = Date.now();
    const log = spawn("openshell", args, { env, stdio: ["ignore", "pipe", "ignore"] });
    log.on("error", debug.dropped("follow the sandbox's log")).once("close", (code, signal) => {
      const outcome = `status ${code ?? signal} after ${Date.now() - startedAt} ms`;
      debug(`openshell ${args.join(" ")}: ${outcome}`);
    });
    createInterface({ input: log.stdout }).on("line", (line) => {
      const endpoint = parseDenial(line);
      if (endpoint) report(endpoint);
    });
    running = log;
  }

  const timer = setTimeout(follow, START_DELAY_MS);
  return () => {
    clearTimeout(timer);
    running?.kill();
  };
}

/** Reads the refused host from a line of the log. It is free text, so it feeds only notices. */
export function parseDenial(line: string): PolicyEndpoint | undefined {
  const [, scheme, host, port] = DENIAL.exec(line.slice(0, 2000)) ?? [];
  if (!host) return undefined;
  const usualPort = scheme === "http" ? 80 : 443;
  return { host: host.toLowerCase(), port: Number(port ?? usualPort) };
}
