import { existsSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { isatty } from "node:tty";
import { debugLog } from "../../common/debug.ts";
import { SandboxError } from "../../common/errors.ts";
import { type Env, packagePath } from "../../common/paths.ts";
import type { Progress } from "../../common/progress.ts";
import { runProgram } from "../../common/run-program.ts";
import { PRIVATE_ENGINE } from "./addresses.ts";
import { type Engine, findEngine } from "./engine.ts";
import { NoEngineError } from "./no-engine.ts";

const debug = debugLog("engine");

const SERVICE_SOCKET = "/var/run/docker.sock";
const APT_OPTIONS = ["-y", "-qq", "--no-install-recommends", "-o", "DPkg::Lock::Timeout=120"];

/** The machine that an engine is installed on. Tests describe another. */
export interface InstallHost {
  env: Env;
  uid: number | undefined;
  userName(): string;
  hasSystemd: boolean;
  hasProgram(name: string): boolean;
  findEngine(env: Env): Promise<Engine>;
}

/** Installs Debian's or Ubuntu's engine if there is none, starts it, and lets this user use it. */
export async function installEngine(host: InstallHost, progress: Progress): Promise<Engine> {
  if (!host.hasProgram("dockerd")) await installPackages(host, ["docker.io"], progress);
  if (!host.hasSystemd) {
    return progress.step("Start a private engine", () => startPrivateEngine(host));
  }
  await progress.step("Start the engine", () => asRoot(host, ["systemctl", "start", "docker"]));
  try {
    return await host.findEngine(host.env);
  } catch (error) {
    const isDenied =
      error instanceof NoEngineError && error.deniedAt === `unix://${SERVICE_SOCKET}`;
    if (!isDenied) throw error;
    await joinDockerGroup(host, progress);
    return host.findEngine(host.env);
  }
}

export function thisMachine(env: Env): InstallHost {
  return {
    env,
    uid: process.getuid?.(),
    userName: () => userInfo().username,
    hasSystemd: existsSync("/run/systemd/system"),
    hasProgram,
    findEngine,
  };
}

/** Starts an engine that leaves the host's firewall and routing alone. It runs until a reboot. */
export async function startPrivateEngine(
  host: InstallHost,
  { runDir, dataDir } = PRIVATE_ENGINE,
): Promise<Engine> {
  const script = packagePath("runtime/docker/start-engine.sh");
  await asRoot(host, ["sh", script, runDir, dataDir, String(host.uid)]);
  return host.findEngine({ DOCKER_HOST: `unix://${join(runDir, "docker.sock")}` });
}

export async function installPackages(
  host: InstallHost,
  packages: string[],
  progress: Progress,
): Promise<void> {
  if (!host.hasProgram("apt-get")) {
    throw new SandboxError(`Cannot install ${packages.join(", ")}: this is not Debian or Ubuntu.`, {
      fix: "Install Docker or Podman with your system's own tools, then run: sandbox setup",
      code: "NO_RUNTIME",
    });
  }
  await progress.step(`Install ${packages.join(", ")}`, async () => {
    // One broken source of the user's fails the update, but need not stop the install.
    await asRoot(host, ["apt-get", "update", "-qq"]).catch(debug.dropped("apt-get update"));
    const install = ["apt-get", "install", ...APT_OPTIONS, ...packages];
    await asRoot(host, ["env", "DEBIAN_FRONTEND=noninteractive", ...install]);
  });
}

/** Whether a system package has installed this program. It need not be on the user's PATH. */
export function hasProgram(name: string): boolean {
  const folders = ["/usr/bin", "/usr/sbin", "/usr/local/bin"];
  return folders.some((folder) => existsSync(join(folder, name)));
}

/** Runs a program as root, through sudo if need be, and returns its output. */
export async function asRoot({ env, uid }: InstallHost, argv: string[]): Promise<string> {
  const [program = "", ...args] = [...sudoPrefix(uid), ...argv];
  debug(`running as root: ${argv.join(" ")}`);
  const options = { env, extendEnv: false, stdin: "ignore", reject: false } as const;
  const result = await runProgram(program, args, options);
  if (!result.failed) return result.stdout;
  const cause = result.stderr.trim().split("\n").slice(-3).join("\n") || result.shortMessage;
  throw new SandboxError(`Could not set up the engine: ${cause}`, {
    fix: "Mend that, or install Docker or Podman yourself. Then run: sandbox setup",
    code: "NO_RUNTIME",
  });
}

function sudoPrefix(uid: number | undefined): string[] {
  if (uid === 0) return [];
  if (isatty(0)) return ["sudo"];
  return ["sudo", "--non-interactive"];
}

/**
 * Lets this user use the system's engine. A new group applies only from the next login, so the user
 * also becomes the owner of the socket, which lasts until systemd makes the socket again.
 */
function joinDockerGroup(host: InstallHost, progress: Progress): Promise<void> {
  const user = host.userName();
  return progress.step(`Add ${user} to the docker group`, async () => {
    await asRoot(host, ["chown", String(host.uid), SERVICE_SOCKET]);
    // `usermod` would refuse an account that comes from a directory service.
    await asRoot(host, ["gpasswd", "--add", user, "docker"]);
  });
}
