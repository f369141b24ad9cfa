import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { SandboxError } from "../../common/errors.ts";
import { INSIDE } from "../../common/inside.ts";
import type { Env } from "../../common/paths.ts";
import { shellQuote } from "../../common/text.ts";
import { parseCliError } from "./cli.ts";
import type { RemoteRunRecord } from "./remote-run.ts";

export const OPENSHELL_SCRIPTS = `${INSIDE.tools}/openshell`;

/** How to reach one sandbox. */
export interface SshTarget {
  claim: RemoteRunRecord;
  /** The claim's folder. */
  folder: string;
  env: Env;
  /** Commands of our own wait for this, so that they can share the relay's connection. */
  shared?: Promise<void>;
}

export type SshProcess = ChildProcessWithoutNullStreams & { status: Promise<number> };

/** The gateway vouches for the sandbox, which has a new host key each time. None of the user's settings apply. */
const SETTINGS = [
  "StrictHostKeyChecking=no",
  "UserKnownHostsFile=/dev/null",
  "GlobalKnownHostsFile=/dev/null",
  "BatchMode=yes",
  "EscapeChar=none",
  "LogLevel=ERROR",
  "ConnectTimeout=30",
  "ServerAliveInterval=15",
  "ServerAliveCountMax=8",
  // Relative, because a socket's path is limited to about 100 bytes.
  "ControlPath=./ssh",
];

/** The process is one of the agent's: it may use only the relay's connection, so it cannot start without a guard. */
export const WITH_RELAY = ["-o", "ProxyCommand=false"];

/** Runs a shell command in the sandbox: on the relay's connection if that is up, or else on one of its own. */
export function ssh(
  { claim, folder, env }: SshTarget,
  command: string,
  flags: string[] = [],
): SshProcess {
  const { name, server, workspace } = claim.gateway;
  // Given names, the proxy fetches this connection's token itself, so that it is in no process's arguments.
  const proxy = [
    "--gateway-name",
    name,
    "--server",
    server,
    "--workspace",
    workspace,
    "--name",
    claim.name,
  ];
  const through = `ProxyCommand=openshell ssh-proxy ${proxy.map(shellQuote).join(" ").replaceAll("%", "%%")}`;
  const options = [through, ...SETTINGS].flatMap((setting) => ["-o", setting]);
  const child = spawn(
    "ssh",
    ["-F", "/dev/null", ...flags, ...options, "sandbox@sandbox.invalid", command],
    {
      cwd: folder,
      env: { ...env, SHELL: "/bin/sh" },
      // Ctrl-C is for the agent.
      detached: true,
    },
  );
  child.stdin.on("error", () => {});
  const status = once(child, "close").then(
    ([code]) => (code as number | null) ?? 255,
    () => 127,
  );
  return Object.assign(child, { status });
}

/** Resolves once later commands can share the relay's connection, or `opening` has settled. */
export async function untilShared(link: SshTarget, opening: Promise<unknown>): Promise<void> {
  let settled = false;
  Promise.allSettled([opening]).then(() => {
    settled = true;
  });
  while (!settled && !isShared(link)) await sleep(2);
}

/** Whether the relay's connection is up. */
export function isShared({ folder }: SshTarget): boolean {
  return existsSync(join(folder, "ssh"));
}

/** Runs a command of our own, and returns its output. It throws unless the command succeeds. */
export function runInside(
  link: SshTarget,
  command: string,
  input: Buffer | Readable = Buffer.alloc(0),
): Promise<Buffer> {
  return streamFrom(link, command, input, buffer);
}

/** The same, for output that `read` takes as it comes. */
export async function streamFrom<Result>(
  link: SshTarget,
  command: string,
  input: Buffer | Readable,
  read: (output: Readable) => Promise<Result>,
): Promise<Result> {
  await link.shared;
  const remote = ssh(link, command);
  if (Buffer.isBuffer(input)) remote.stdin.end(input);
  else input.pipe(remote.stdin);
  // Whatever writes the input must be able to finish.
  remote.status.then(() => Buffer.isBuffer(input) || input.resume());
  const failure = describeSshFailure(remote);
  const result = await read(remote.stdout).catch((error: unknown) => {
    remote.kill();
    throw error;
  });
  if ((await remote.status) !== 0) throw await failure;
  return result;
}

/** What to throw, should `remote` fail. */
export async function describeSshFailure(remote: SshProcess): Promise<SandboxError> {
  let said = "";
  remote.stderr.on("data", (chunk) => {
    said = (said + chunk).slice(-2000);
  });
  const status = await remote.status;
  if (!remote.pid)
    return new SandboxError("OpenShell needs the ssh command.", {
      fix: "Install OpenSSH's client",
    });
  return new SandboxError(
    `A command in the sandbox failed: ${parseCliError(said) || `status ${status}`}`,
  );
}
