import { spawn } from "node:child_process";
import { Agent } from "node:http";
import { Duplex } from "node:stream";
import { shellQuote } from "../../common/text.ts";

/** Reaches an `ssh://` engine as `docker` does: through the user's own `ssh`, with its keys and known hosts. */
export function sshAgent(url: URL): Agent {
  const options = [
    ...(url.username ? ["-l", decodeURIComponent(url.username)] : []),
    ...(url.port ? ["-p", url.port] : []),
  ];
  // A path names the engine's socket there. ssh hands the command to a shell.
  const socket =
    url.pathname.length > 1
      ? ["--host", shellQuote(`unix://${decodeURIComponent(url.pathname)}`)]
      : [];
  const host = url.hostname.replace(/^\[|\]$/g, "");
  return Object.assign(new Agent(), {
    createConnection(): Duplex {
      const ssh = spawn(
        "ssh",
        [...options, "-T", "--", host, "docker", ...socket, "system", "dial-stdio"],
        {
          stdio: ["pipe", "pipe", "inherit"],
        },
      );
      const connection = Duplex.from({ readable: ssh.stdout, writable: ssh.stdin });
      ssh.on("error", (error) => connection.destroy(error));
      return connection.on("close", () => ssh.kill());
    },
  });
}
