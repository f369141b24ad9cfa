import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Readable, Writable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { debugLog } from "../../common/debug.ts";
import { SandboxError } from "../../common/errors.ts";
import { INSIDE } from "../../common/inside.ts";
import type { Env } from "../../common/paths.ts";
import { oneLine, shellQuote } from "../../common/text.ts";
import { parseCliError } from "./cli.ts";
import { MAX_BYTES_IN_FLIGHT, newReceipt, paceStdio } from "./pace.ts";
import type { RemoteRunRecord } from "./remote-run.ts";

const debug = debugLog("openshell");

/** Where the image has its scripts for OpenShell. */
export const OPENSHELL_SCRIPTS = `${INSIDE.tools}/openshell`;

/** The status with which ssh reports every fault of its own. */
export const SSH_FAILED = 255;

/** How to reach one sandbox. */
export interface SshTarget {
  record: RemoteRunRecord;
  /** The record's folder, which holds ssh's control socket. */
  folder: string;
  env: Env;
  /** Our own commands wait for this, so that they can share the relay's connection. */
  relayConnected?: Promise<void>;
}

/**
 * The ssh connection that a command takes:
 * - `new-shared`: a new one, which later commands share. The relay opens it.
 * - `shared-only`: the relay's or none, so that nothing of the agent's starts without its guard.
 * - `any`: the relay's if that is up, or else one of its own.
 */
type Connection = keyof typeof CONNECTION_FLAGS;

const CONNECTION_FLAGS = {
  "new-shared": ["-M"],
  "shared-only": ["-o", "ProxyCommand=false"],
  any: [],
};

/** A command that is running in a sandbox. */
export interface SshCommand {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  status: Promise<number>;
  /** The ssh process on this machine. */
  client: ChildProcessWithoutNullStreams;
}

const SETTINGS = [
  // The gateway vouches for the sandbox, which has a new host key each time.
  "StrictHostKeyChecking=no",
  "UserKnownHostsFile=/dev/null",
  "GlobalKnownHostsFile=/dev/null",
  "BatchMode=yes",
  "EscapeChar=none",
  "LogLevel=ERROR",
  "ConnectTimeout=30",
  "ServerAliveInterval=15",
  "ServerAliveCountMax=8",
  // The path is relative, because a socket's path is limited to about 100 bytes.
  "ControlPath=./ssh",
];

/** Starts a shell command in the sandbox. Its stdin is paced, so any amount may be written. */
export function startInside(target: SshTarget, script: string, connection: Connection): SshCommand {
  const receipt = newReceipt();
  const paced = `exec ${OPENSHELL_SCRIPTS}/pace ${receipt} /bin/bash -pc ${shellQuote(script)}`;
  const command = startSsh(target, paced, connection);
  return { ...command, ...paceStdio(command, receipt) };
}

/** Runs a command of our own, and returns its output. It throws unless the command succeeds. */
export function runInside(
  target: SshTarget,
  script: string,
  input: Buffer | Readable = Buffer.alloc(0),
): Promise<Buffer> {
  return streamFromInside(target, script, input, buffer);
}

/** Runs a command as `runInside` does, and lets `read` take its output as it comes. */
export async function streamFromInside<Result>(
  target: SshTarget,
  script: string,
  input: Buffer | Readable,
  read: (output: Readable) => Promise<Result>,
): Promise<Result> {
  await target.relayConnected;
  // A short input needs no pacing, so it also reaches a sandbox whose image has no `pace`.
  const isShort = Buffer.isBuffer(input) && input.length <= MAX_BYTES_IN_FLIGHT;
  const start = isShort ? startSsh : startInside;
  const command = start(target, script, "any");
  if (Buffer.isBuffer(input)) command.stdin.end(input);
  else input.pipe(command.stdin);
  const failure = describeSshFailure(command);
  const result = await read(command.stdout).catch((error: unknown) => {
    command.client.kill();
    throw error;
  });
  if ((await command.status) !== 0) throw await failure;
  return result;
}

/** Reads the command's stderr until it ends, and gives the error to throw if it failed. */
export async function describeSshFailure(command: SshCommand): Promise<SandboxError> {
  let stderr = "";
  command.stderr.on("data", (chunk) => {
    stderr = (stderr + chunk).slice(-2000);
  });
  const status = await command.status;
  if (!command.client.pid) {
    return new SandboxError("OpenShell needs the ssh command.", {
      fix: "Install OpenSSH's client",
    });
  }
  if (stderr.includes(`${OPENSHELL_SCRIPTS}/pace: No such file`)) {
    return new SandboxError("This image was not built by this release of sandbox.", {
      fix: "Build it again with `sandbox image build`, and push it again if it runs by digest",
    });
  }
  const reason = parseCliError(stderr) || `status ${status}`;
  return new SandboxError(`A command in the sandbox failed: ${reason}`);
}

/** Resolves once later commands can share the relay's connection, or `opening` has settled. */
export async function waitForRelayConnection(
  target: SshTarget,
  opening: Promise<unknown>,
): Promise<void> {
  let hasSettled = false;
  Promise.allSettled([opening]).then(() => {
    hasSettled = true;
  });
  while (!hasSettled && !isRelayConnected(target)) await sleep(2);
}

export function isRelayConnected({ folder }: SshTarget): boolean {
  return existsSync(join(folder, "ssh"));
}

/** Starts ssh with none of the user's settings. Nothing paces its stdin. */
function startSsh(target: SshTarget, script: string, connection: Connection): SshCommand {
  const options = [proxyCommand(target), ...SETTINGS].flatMap((setting) => ["-o", setting]);
  const flags = ["-F", "/dev/null", "-T", ...CONNECTION_FLAGS[connection], ...options];
  const startedAt = Date.now();
  const client = spawn("ssh", [...flags, "sandbox@sandbox.invalid", script], {
    cwd: target.folder,
    env: { ...target.env, SHELL: "/bin/sh" },
    // Keep Ctrl-C, which is for the agent, from reaching ssh.
    detached: true,
  });
  client.stdin.on("error", debug.dropped("write to ssh"));

  async function waitForStatus(): Promise<number> {
    const closed = await once(client, "close").catch(debug.dropped("start ssh"));
    const status: number = closed?.[0] ?? SSH_FAILED;
    const outcome = `status ${status} after ${Date.now() - startedAt} ms`;
    debug(`ssh ${target.record.name} ${oneLine(script, 160)}: ${outcome}`);
    return status;
  }

  const { stdin, stdout, stderr } = client;
  return { stdin, stdout, stderr, status: waitForStatus(), client };
}

/** Given names, the proxy fetches the connection's token itself, so that no argument holds it. */
function proxyCommand({ record }: SshTarget): string {
  const { name, server, workspace } = record.gateway;
  const gateway = ["--gateway-name", name, "--server", server, "--workspace", workspace];
  const args = [...gateway, "--name", record.name].map(shellQuote).join(" ");
  return `ProxyCommand=openshell ssh-proxy ${args.replaceAll("%", "%%")}`;
}
