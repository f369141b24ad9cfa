import { debugLog } from "../common/debug.ts";
import { SandboxError } from "../common/errors.ts";
import { runProgram } from "../common/run-program.ts";
import { hasProgram } from "../runtime/docker/install.ts";
import type { Builder } from "./build.ts";
import { aptMirrors } from "./clients/apt.ts";
import { openClientHost } from "./clients/client.ts";
import { EngineDiskFullError, followLog } from "./engine-log.ts";
import { DEBIAN_RELEASE, OFFICIAL_IMAGE, ROOT_IMAGE } from "./plan.ts";
import { registryLogin, registryOf } from "./registry-login.ts";
import { inspectImage, tagImage } from "./store.ts";

const debug = debugLog("build");

const BOOTSTRAP_OPTIONS = [
  "--variant=apt",
  "--format=tar",
  "--dpkgopt=force-unsafe-io",
  ...["doc", "info", "locale", "man"].map((name) => `--dpkgopt=path-exclude=/usr/share/${name}/*`),
  "--dpkgopt=path-include=/usr/share/doc/*/copyright",
  // mmdebstrap copies these two files in from the host.
  '--customize-hook=rm -f "$1/etc/resolv.conf" "$1/etc/hostname"',
];

type Detail = (text: string) => void;

/** The registry did not answer, or did not give the image. */
class PullError extends SandboxError {}

/**
 * Makes sure that the engine has the image that the base starts from. If Debian's cannot be
 * pulled, a host that has apt bootstraps it from its package mirror.
 */
export async function ensureRoot(
  builder: Builder,
  root: string,
  isInstalled: (program: string) => boolean = hasProgram,
): Promise<void> {
  const { engine, progress } = builder;
  if (await inspectImage(engine, root)) return;
  if (root !== ROOT_IMAGE) {
    return progress.step(`Pull ${root}`, (detail) => pull(builder, root, detail));
  }
  await progress.step(`Get Debian ${DEBIAN_RELEASE}`, async (detail) => {
    try {
      if (!(await inspectImage(engine, OFFICIAL_IMAGE)))
        await pull(builder, OFFICIAL_IMAGE, detail);
      await tagImage(engine, OFFICIAL_IMAGE, ROOT_IMAGE);
    } catch (error) {
      if (!(error instanceof PullError) || !isInstalled("apt-get")) throw error;
      debug.dropped("pull Debian")(error);
      if (!isInstalled("mmdebstrap")) await installBootstrapper(builder, error);
      detail("the pull failed; bootstrapping with mmdebstrap");
      await bootstrap(builder);
    }
  });
}

/** Pulls with the user's `docker login`, which the engine itself does not know. */
async function pull(
  { engine, env, signal }: Builder,
  image: string,
  detail: Detail,
): Promise<void> {
  const authconfig = await registryLogin(env, registryOf(image) ?? "docker.io");
  // dockerode would send an undefined `abortSignal` to the engine as a parameter.
  const options = signal ? { authconfig, abortSignal: signal } : { authconfig };
  const log = engine.api.pull(image, options);
  await followLog(log, `pull ${image}`, detail).catch((cause: SandboxError) => {
    signal?.throwIfAborted();
    if (cause instanceof EngineDiskFullError) throw cause;
    let fix = `Try: docker pull ${image}`;
    if (/toomanyrequests|too many requests|rate limit/i.test(cause.message)) {
      fix = "The registry limits how often you may pull. Wait, or sign in with: docker login";
    }
    throw new PullError(cause.message, { fix, cause });
  });
}

async function installBootstrapper({ install }: Builder, cause: PullError): Promise<void> {
  if (install) return install(["mmdebstrap", "debian-archive-keyring"]);
  throw new SandboxError(cause.message, {
    fix: "With no image registry, Debian can be bootstrapped from the package mirror: sandbox setup --install-engine",
    cause,
  });
}

/** Makes the root image with mmdebstrap. apt checks each package against Debian's signed index. */
async function bootstrap({ engine, env, signal }: Builder): Promise<void> {
  const mirrors = await aptMirrors(openClientHost(env, { signal }));
  const mirror = mirrors.find(({ distribution, pocket }) => distribution === "debian" && !pocket);
  const args = [...BOOTSTRAP_OPTIONS, DEBIAN_RELEASE, "-"];
  if (mirror) args.push(mirror.url);
  const mmdebstrap = runProgram("mmdebstrap", args, {
    env,
    extendEnv: false,
    stdin: "ignore",
    buffer: { stdout: false },
    reject: false,
    cancelSignal: signal,
  });
  // The image gets its real name only when it is known to be whole.
  const draft = `${ROOT_IMAGE}-draft-${mmdebstrap.pid}`;
  try {
    const log = engine.api.importImage(mmdebstrap.stdout, { repo: draft });
    const [result] = await Promise.all([mmdebstrap, followLog(log, "import Debian")]);
    if (result.failed) {
      const problem = result.stderr.split("\n").find((line) => /^(E|Err)\b/.test(line));
      throw new SandboxError(`Could not bootstrap Debian: ${problem ?? result.shortMessage}`, {
        fix: "Check the package mirror with: sudo apt-get update",
      });
    }
    await tagImage(engine, draft, ROOT_IMAGE);
  } finally {
    // It is still running only if the import failed.
    mmdebstrap.kill();
    await engine.api
      .getImage(draft)
      .remove()
      .catch(debug.dropped(`remove ${draft}`));
  }
}
