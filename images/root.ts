import { execa } from "execa";
import { messageOf, SandboxError } from "../common/errors.ts";
import { hasProgram } from "../runtime/docker/install.ts";
import type { Builder } from "./build.ts";
import { aptMirrors } from "./clients/apt.ts";
import { followLog } from "./engine-log.ts";
import { DEBIAN_RELEASE, OFFICIAL_IMAGE, ROOT_IMAGE } from "./plan.ts";
import { registryLogin, registryOf } from "./registry-login.ts";
import { inspectImage, tagImage } from "./store.ts";

/** Makes sure that the engine has the image that the base starts from. */
export async function ensureRoot(
  builder: Builder,
  root: string,
  signal: AbortSignal,
): Promise<void> {
  if (await inspectImage(builder.engine, root)) return;
  if (root !== ROOT_IMAGE)
    return builder.progress.step(`Pull ${root}`, (detail) => pull(builder, root, detail));
  await builder.progress.step(`Get Debian ${DEBIAN_RELEASE}`, async (detail) => {
    try {
      if (!(await inspectImage(builder.engine, OFFICIAL_IMAGE)))
        await pull(builder, OFFICIAL_IMAGE, detail);
      await tagImage(builder.engine, OFFICIAL_IMAGE, ROOT_IMAGE);
    } catch (cause) {
      if (!hasProgram("mmdebstrap")) await getBootstrapper(builder, cause);
      detail("no image registry answers; bootstrapping with mmdebstrap");
      await bootstrap(builder, signal);
    }
  });
}

/** The engine knows nothing of `docker login`: each request brings its own. */
async function pull(
  { engine, env }: Builder,
  image: string,
  detail: (text: string) => void,
): Promise<void> {
  const authconfig = await registryLogin(env, registryOf(image) ?? "docker.io");
  await followLog(engine.api.pull(image, { authconfig }), `pull ${image}`, detail).catch(
    (cause: SandboxError) => {
      throw new SandboxError(cause.message, {
        fix: cause.fix ?? `Try: docker pull ${image}`,
        cause,
      });
    },
  );
}

async function getBootstrapper({ install }: Builder, cause: unknown): Promise<void> {
  if (install) return install(["mmdebstrap", "debian-archive-keyring"]);
  throw new SandboxError(messageOf(cause), {
    fix: "With no image registry, Debian can be bootstrapped from the package mirror: sandbox setup --install-engine",
    cause,
  });
}

/** apt checks each package against Debian's signed index. */
async function bootstrap({ engine, env }: Builder, cancelSignal: AbortSignal): Promise<void> {
  const mirror = (await aptMirrors(env)).find(
    ({ distribution, pocket }) => distribution === "debian" && !pocket,
  );
  const options = [
    "--variant=apt",
    "--format=tar",
    "--dpkgopt=force-unsafe-io",
    ...["doc", "info", "locale", "man"].map(
      (folder) => `--dpkgopt=path-exclude=/usr/share/${folder}/*`,
    ),
    "--dpkgopt=path-include=/usr/share/doc/*/copyright",
    // mmdebstrap copies these in from the host.
    '--customize-hook=rm -f "$1/etc/resolv.conf" "$1/etc/hostname"',
  ];
  const mmdebstrap = execa(
    "mmdebstrap",
    [...options, DEBIAN_RELEASE, "-", ...(mirror ? [mirror.url] : [])],
    {
      env,
      extendEnv: false,
      stdin: "ignore",
      buffer: { stdout: false },
      reject: false,
      cancelSignal,
    },
  );
  // It gets its real name only when it is known to be whole.
  const draft = `${ROOT_IMAGE}-draft-${mmdebstrap.pid}`;
  try {
    const log = engine.api.importImage(mmdebstrap.stdout, { repo: draft });
    const [result] = await Promise.all([mmdebstrap, followLog(log, "import Debian", () => {})]);
    if (result.failed) {
      const problems = result.stderr.split("\n").filter((line) => /^(E|Err)\b/.test(line));
      throw new SandboxError(`Could not bootstrap Debian: ${problems[0] ?? result.shortMessage}`, {
        fix: "Check the package mirror with: sudo apt-get update",
      });
    }
    await tagImage(engine, draft, ROOT_IMAGE);
  } finally {
    await engine.api
      .getImage(draft)
      .remove()
      .catch(() => {});
  }
}
