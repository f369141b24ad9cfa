// Stands in for ssh and OpenShell 0.1's server, and runs the command on this machine. Like that
// server, it takes stdin as fast as it comes, and ends the command with 74 once 4 MiB is unread.
const { spawn } = require("node:child_process");
const { appendFileSync, existsSync } = require("node:fs");

const folder = process.env.FAKE;
if (existsSync(`${folder}/ssh-down`)) {
  console.error("connection closed");
  process.exit(255);
}
const script = process.argv[2].replace(/\/opt\/sandbox\/openshell|\/courier/g, folder);
const command = spawn("bash", ["--norc", "-c", script], {
  stdio: ["pipe", "inherit", "inherit"],
  detached: true,
});
let written = Promise.resolve();
let unread = 0;
let mostUnread = 0;

function end(status) {
  if (existsSync(folder)) appendFileSync(`${folder}/unread`, `${mostUnread}\n`);
  process.exit(status);
}

function kill(status) {
  process.kill(-command.pid, "SIGKILL");
  end(status);
}

command.stdin.on("error", () => process.stdin.destroy());
process.stdin.on("data", (bytes) => {
  unread += bytes.length;
  mostUnread = Math.max(mostUnread, unread);
  if (unread > 4 * 2 ** 20) kill(74);
  // Write one chunk at a time, so that the count falls as the command reads.
  written = written.then(async () => {
    await new Promise((resolve) => command.stdin.write(bytes, resolve));
    unread -= bytes.length;
  });
});
process.stdin.on("end", () => written.then(() => command.stdin.end()));
process.on("SIGTERM", () => kill(255));
command.on("exit", (status) => end(status ?? 1));
