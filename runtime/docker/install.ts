import { existsSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { SandboxError } from "../../common/errors.ts";
import { type Env, packagePath } from "../../common/paths.ts";
import type { Progress } from "../../common/progress.ts";
import { PRIVATE_ENGINE } from "./addresses.ts";
import { type Engine, findEngine } from "./engine.ts";

/** Installs Debian's or Ubuntu's engine where there is none, and starts it. */
export async function installEngine(env: Env, progress: Progress): Promise<Engine> {
  if (!hasProgram("dockerd")) await installPackages(["docker.io"], progress);
  if (!existsSync("/run/systemd/system"))
    return progress.step("Start a private engine", () => startPrivateEngine());
  await progress.step("Start the engine", () => asRoot(["systemctl", "start", "docker"]));
  return findEngine(env);
}

/** Starts an engine that leaves the host's firewall and routing alone. It runs until the machine stops. */
export async function startPrivateEngine({ runDir, dataDir } = PRIVATE_ENGINE): Promise<Engine> {
  await asRoot([
    "sh",
    packagePath("runtime/docker/start-engine.sh"),
    runDir,
    dataDir,
    String(process.getuid?.()),
  ]);
  return findEngine({ DOCKER_HOST: `unix://${join(runDir, "docker.sock")}` });
}

export async function installPackages(packages: string[], progress: Progress): Promise<void> {
  if (!hasProgram("apt-get")) {
    throw new SandboxError(`Cannot install ${packages.join(", ")}: this is not Debian or Ubuntu.`, {
      fix: "Install Docker or Podman with your system's own tools, then run: sandbox setup",
      code: "NO_RUNTIME",
    });
  }
  await progress.step(`Install ${packages.join(", ")}`, async () => {
    // One broken source of the user's fails the update, and need not stop the install.
    await asRoot(["apt-get", "update", "-qq"]).catch(() => {});
    const options = ["-y", "-qq", "--no-install-recommends", "-o", "DPkg::Lock::Timeout=120"];
    await asRoot([
      "env",
      "DEBIAN_FRONTEND=noninteractive",
      "apt-get",
      "install",
      ...options,
      ...packages,
    ]);
  });
}

/** Whether Debian's package of this program is installed. */
export function hasProgram(name: string): boolean {
  return ["/usr/bin", "/usr/sbin", "/usr/local/bin"].some((folder) =>
    existsSync(join(folder, name)),
  );
}

/** Runs a program, through sudo where need be, and returns its output. */
export async function asRoot(argv: string[]): Promise<string> {
  const sudo =
    process.getuid?.() === 0 ? [] : ["sudo", ...(process.stdin.isTTY ? [] : ["--non-interactive"])];
  const [program = "", ...args] = [...sudo, ...argv];
  const result = await execa(program, args, { stdin: "ignore", reject: false });
  if (!result.failed) return result.stdout;
  const cause = result.stderr.trim().split("\n").slice(-3).join("\n") || result.shortMessage;
  throw new SandboxError(`Could not set up the engine: ${cause}`, {
    fix: "Mend that, or install Docker or Podman yourself. Then run: sandbox setup",
    code: "NO_RUNTIME",
  });
}
