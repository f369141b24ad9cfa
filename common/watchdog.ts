import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import { debugLog } from "./debug.ts";
import type { Env } from "./paths.ts";

const debug = debugLog("watchdog");

/**
 * Starts a shell that waits for this process, and runs Node with `args` if it ends without calling
 * the result.
 */
export function startWatchdog(args: string[], env: Env): () => void {
  // execa is not used here: this is part of every start, and loading it takes about 30 ms.
  const shell = spawn(
    "/bin/sh",
    ["-c", 'read -r _ || exec "$@"', "sandbox-watchdog", process.execPath, ...args],
    {
      cwd: "/",
      env,
      detached: true,
      stdio: ["pipe", "ignore", "ignore"],
    },
  );
  // If the watchdog fails, a later command still cleans up.
  shell.on("error", debug.dropped("start the watchdog")).unref();
  (shell.stdin as Socket).on("error", debug.dropped("dismiss the watchdog")).unref();
  return () => shell.stdin.end("\n");
}
