import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import type { Env } from "./paths.ts";

/** Starts a shell that waits for this process, and runs Node with `args` if it ends without calling the result. */
export function startWatchdog(args: string[], env: Env): () => void {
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
  // Without it, a later command still recovers.
  shell.on("error", () => {}).unref();
  (shell.stdin as Socket).on("error", () => {}).unref();
  return () => shell.stdin.end("\n");
}
