import { type ChildProcessByStdio, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import type { PolicyEndpoint } from "./policy.ts";
import type { SshTarget } from "./ssh.ts";

const DENIAL =
  /\] (?:NET|HTTP):\w+ \[\w+\] DENIED .*? -> (?:[A-Z]+ (https?):\/\/)?(\w[\w.-]{0,253})(?::(\d{1,5}))?[/ ]/;

/** Reports each connection that OpenShell's policy refuses, until the returned function is called. */
export function followDenials(
  { env, claim }: SshTarget,
  report: (target: PolicyEndpoint) => void,
): () => void {
  const args = ["logs", claim.name, "--tail", "--source", "sandbox"];
  let log: ChildProcessByStdio<null, Readable, null> | undefined;
  // The log is replayed from its start, so this can wait until the agent is under way.
  const timer = setTimeout(() => {
    log = spawn("openshell", args, { env, stdio: ["ignore", "pipe", "ignore"] }).on(
      "error",
      () => {},
    );
    createInterface({ input: log.stdout }).on("line", (line) => {
      const target = parseDenial(line);
      if (target) report(target);
    });
  }, 500);
  return () => {
    clearTimeout(timer);
    log?.kill();
  };
}

/** The log is text only. What is read from it feeds notices, never a decision. */
export function parseDenial(line: string): PolicyEndpoint | undefined {
  const [, scheme, host, port = scheme === "http" ? 80 : 443] =
    DENIAL.exec(line.slice(0, 2000)) ?? [];
  return host ? { host: host.toLowerCase(), port: Number(port) } : undefined;
}
