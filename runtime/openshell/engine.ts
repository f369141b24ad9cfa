import { tmpdir } from "node:os";
import { join } from "node:path";
import { debugLog } from "../../common/debug.ts";
import { SandboxError } from "../../common/errors.ts";
import type { Env } from "../../common/paths.ts";
import { listEngineAddresses } from "../docker/addresses.ts";
import { type Engine, findEngine } from "../docker/engine.ts";

const debug = debugLog("openshell");

/** The probe adds this to Landlock's version, so that its own failure is not read as one. */
const PROBE_STATUS_BASE = 50;
const LANDLOCK_PROBE = `my $abi = syscall(444, 0, 0, 1); exit(${PROBE_STATUS_BASE} + ($abi < 0 ? 0 : $abi))`;

/**
 * Finds the engine that has a local gateway's images. `usual` is the one that `findEngine` gives.
 * On a machine with both, that is Docker, while a gateway prefers Podman.
 */
export async function findGatewayEngine(
  driver: string | undefined,
  env: Env,
  usual: Promise<Engine>,
): Promise<Engine> {
  if (driver !== "docker" && driver !== "podman") return usual;
  const first = await usual.catch(debug.dropped("find the usual engine"));
  if (first && driverOf(first) === driver) return first;
  // Look no further for Docker than the user's own setting.
  if (driver === "docker" && env.DOCKER_HOST) return usual;
  for (const host of listLocalHosts(env)) {
    const engine = await findEngine({ DOCKER_HOST: host }).catch(debug.dropped(`ask ${host}`));
    if (engine && driverOf(engine) === driver) return engine;
  }
  // The Docker driver also works through Podman's Docker-compatible socket.
  if (driver === "docker") return usual;
  throw new SandboxError("The gateway runs its sandboxes on Podman, and no Podman answers.", {
    fix: "Start its socket (systemctl --user start podman.socket), or name it in DOCKER_HOST",
    code: "NO_RUNTIME",
  });
}

/**
 * Asks the engine's kernel for its Landlock version, from a container. 0 says that it has none, and
 * `undefined` that no image of ours is there to ask with.
 */
export async function probeLandlock({ api }: Engine): Promise<number | undefined> {
  const [image] = await api.listImages({ filters: { label: ["sandbox.built=true"] } });
  if (!image) return undefined;
  const container = await api.createContainer({
    Image: image.Id,
    Entrypoint: ["perl", "-e", LANDLOCK_PROBE],
    User: "65533:65533",
    HostConfig: { NetworkMode: "none", CapDrop: ["ALL"], ReadonlyRootfs: true },
  });
  try {
    await container.start();
    const { StatusCode: status } = await container.wait();
    const abi = status - PROBE_STATUS_BASE;
    if (abi < 0 || abi >= PROBE_STATUS_BASE) throw new Error(`its probe ended with ${status}`);
    return abi;
  } finally {
    await container.remove({ force: true });
  }
}

/** Podman answers with the product `Libpod/VERSION`. */
function driverOf({ product }: Engine): "docker" | "podman" {
  return /^libpod/i.test(product) ? "podman" : "docker";
}

/** Lists the usual sockets, whichever engine the user has selected for `docker`. */
function listLocalHosts(env: Env): string[] {
  const usual = listEngineAddresses({ ...env, DOCKER_HOST: undefined, DOCKER_CONTEXT: "default" });
  const machine = join(env.TMPDIR || tmpdir(), "podman/podman-machine-default-api.sock");
  return [...usual.map(({ host }) => host), `unix://${machine}`];
}
