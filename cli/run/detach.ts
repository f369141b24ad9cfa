import { type ChildProcess, spawn } from "node:child_process";
import { closeSync, fstatSync, mkdirSync, openSync } from "node:fs";
import { debugLog } from "../../common/debug.ts";
import { SandboxError } from "../../common/errors.ts";
import { packagePath } from "../../common/paths.ts";
import type { Context } from "../../config/context.ts";
import type { RunRequest } from "../../sandbox/run/request.ts";
import { hostLogPath, readCrash } from "../../sandbox/state/output-log.ts";
import { dropRecord, readRecord, type SandboxRecord } from "../../sandbox/state/record.ts";
import { print } from "../output.ts";
import { joinProcess } from "../sandboxes/join.ts";
import type { HostMessage } from "./background-host.ts";

const debug = debugLog("cli");

/** Has a copy of this program host the sandbox. It prints the name, or joins a kept agent. */
export async function startInBackground(context: Context, request: RunRequest): Promise<number> {
  const { state } = context.paths;
  const host = spawnHost(context, request);
  const outcome = await awaitStart(host, state.run(request)).catch((error: unknown) => {
    // The record of a host that was killed stays, so that what it left is cleaned up.
    if (!readRecord(state, request)) dropRecord(state, request);
    throw error;
  });
  if (typeof outcome === "number") return outcome;
  host.unref();
  try {
    if (request.options.detach) {
      print(outcome.name);
      return 0;
    }
    const { terminal, prompt } = request.job;
    return await joinProcess(state, outcome, { kind: "attach", terminal }, prompt !== undefined);
  } finally {
    if (host.connected) host.disconnect();
  }
}

/** The host's stderr is a file in the run's folder, so that a crash leaves its cause there. */
function spawnHost({ env, paths }: Context, request: RunRequest): ChildProcess {
  const folder = paths.state.run(request);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const log = openSync(hostLogPath(folder), "a", 0o600);
  debug(`the host process logs to ${hostLogPath(folder)}`);
  const input = fstatSync(0);
  const takesInput = request.options.detach && (input.isFIFO() || input.isFile());
  const args = ["--", packagePath("dist", "sandbox.js"), "run", request.harness, "--as-host"];
  const host = spawn(process.execPath, args, {
    env,
    detached: true,
    serialization: "advanced",
    stdio: [takesInput ? "inherit" : "ignore", "ignore", log, "ipc"],
  });
  closeSync(log);
  // The request goes as a message, so that no prompt or variable shows in the process list.
  host.send(request, (error) => error && debug.dropped("send the request")(error));
  return host;
}

/** Gives the record once the agent has started, or the exit status of a host that was stopped. */
function awaitStart(host: ChildProcess, folder: string): Promise<SandboxRecord | number> {
  return new Promise((resolve, reject) => {
    host.on("error", reject).on("message", (message: HostMessage) => {
      if (message.kind === "text") process.stderr.write(message.text);
      else if (message.kind === "started") resolve(message.record);
      else if (message.kind === "stopped") resolve(message.exitCode);
      else reject(new SandboxError(message.message, message));
    });
    host.once("close", (status, signal) => {
      const how = signal ? `was ended by ${signal}` : `exited with ${status}`;
      const problem = `The background process ${how} before the agent started.`;
      reject(new SandboxError([problem, ...readCrash(folder)].join("\n")));
    });
  });
}
