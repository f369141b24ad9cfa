import { spawn } from "node:child_process";
import { Agent } from "node:http";
import type { Duplex } from "node:stream";
import { duplexOf } from "../../common/duplex.ts";
import { shellQuote } from "../../common/text.ts";

/** Reaches an `ssh://` engine as `docker` does: through the user's own `ssh`, keys and hosts. */
export function sshAgent(url: URL): Agent {
  const args = sshArguments(url);
  return Object.assign(new Agent(), {
    createConnection(): Duplex {
      const ssh = spawn("ssh", args, { stdio: ["pipe", "pipe", "inherit"] });
      const connection = duplexOf(ssh.stdout, ssh.stdin);
      // Close once ssh has ended, as a socket does.
      connection.allowHalfOpen = false;
      ssh.on("error", (error) => connection.destroy(error));
      return connection.on("close", () => ssh.kill());
    },
  });
}

function sshArguments({ username, port, hostname, pathname }: URL): string[] {
  const args: string[] = [];
  if (username) args.push("-l", decodeURIComponent(username));
  if (port) args.push("-p", port);
  args.push("-T", "--", hostname.replace(/^\[|\]$/g, ""), "docker");
  // A path names the engine's socket there. Quote it, because ssh hands the command to a shell.
  if (pathname.length > 1)
    args.push("--host", shellQuote(`unix://${decodeURIComponent(pathname)}`));
  return [...args, "system", "dial-stdio"];
}
