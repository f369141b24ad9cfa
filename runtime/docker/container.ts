import type Docker from "dockerode";
import { INSIDE } from "../../common/inside.ts";
import type { BoxSpec, Limits } from "../types.ts";
import { type EngineFeatures, ROOTFUL_DOCKER } from "./features.ts";
import { dockerMounts, podmanMounts } from "./mounts.ts";
import { OWNER_LABEL, ownerMark } from "./orphans.ts";

/** Marks the containers of this tool. Its value is the sandbox's name. */
const NAME_LABEL = "sandbox.name";

/**
 * Describes a sandbox's container: no network, no capabilities, a read-only system, and only the
 * relay running.
 */
export function describeContainer(
  spec: BoxSpec,
  features: EngineFeatures = ROOTFUL_DOCKER,
): Docker.ContainerCreateOptions {
  const { name, imageId, mounts } = spec;
  const user = agentUser(spec, features);
  // Under a uid of its own, the relay can be neither signalled nor traced by the agent.
  const relayId = user.uid === 65533 ? 65532 : 65533;
  const unmounted = Object.entries(scratchFolders(user, relayId, features)).filter(
    ([path]) => !mounts.some(({ target }) => target === path),
  );
  const mountConfig = features.podman ? podmanMounts(mounts) : dockerMounts(mounts);
  return {
    name: `sandbox-${name}`,
    Image: imageId,
    Entrypoint: [`${INSIDE.tools}/init`],
    Cmd: [String(user.uid), String(user.gid)],
    User: `${relayId}:${relayId}`,
    WorkingDir: "/",
    Hostname: name,
    Labels: { [NAME_LABEL]: name, [OWNER_LABEL]: ownerMark() },
    // With another signal, Podman would wait 10 s for process 1 to end.
    StopSignal: "SIGKILL",
    Healthcheck: { Test: ["NONE"] },
    // When the host's end of stdin closes, the relay exits and the engine removes the container. So
    // even a SIGKILL of the host process leaves nothing running.
    OpenStdin: true,
    StdinOnce: true,
    AttachStdin: true,
    AttachStdout: true,
    AttachStderr: true,
    HostConfig: {
      AutoRemove: true,
      NetworkMode: "none",
      CapDrop: ["ALL"],
      // Under SELinux the other way to use the project would be to relabel the user's files.
      SecurityOpt: ["no-new-privileges", "label=disable"],
      // With the engine's `userns-remap`, the project's owner would be nobody inside.
      UsernsMode: "host",
      // Keeps the hook files whole even when the project's owner, and so the agent, is uid 0.
      ReadonlyRootfs: true,
      // No log is kept, because stdout is the channel, which carries the user's code and prompts.
      LogConfig: { Type: "none", Config: {} },
      ...describeLimits(spec.limits, features),
      ShmSize: 512 * 2 ** 20,
      ...mountConfig,
      Tmpfs: { ...Object.fromEntries(unmounted), ...mountConfig.Tmpfs },
    },
  };
}

/** The ids under which the agent owns the user's files. */
export function agentUser({ user }: BoxSpec, { rootless }: EngineFeatures): BoxSpec["user"] {
  return rootless ? { uid: 0, gid: 0 } : user;
}

/** The tmpfs options of each folder that stays writable. */
function scratchFolders(
  { uid, gid }: BoxSpec["user"],
  relayId: number,
  { podman }: EngineFeatures,
): Record<string, string> {
  const folders = {
    "/tmp": "exec,mode=1777",
    "/var/lib/extrausers": `mode=755,uid=${relayId}`,
    "/var/tmp": "exec,mode=1777",
    [INSIDE.home]: `exec,mode=700,uid=${uid},gid=${gid}`,
  };
  if (!podman) return folders;
  // Podman takes no owner for a tmpfs. `U` gives it to the container's user, who is the relay.
  return { ...folders, "/var/lib/extrausers": "mode=755,U", [INSIDE.home]: "exec,mode=777" };
}

function describeLimits(
  { cpus = 0, memoryBytes, pids }: Limits,
  { limits, processors = cpus }: EngineFeatures,
): Docker.HostConfig {
  const config: Docker.HostConfig = {};
  if (limits.pids) config.PidsLimit = pids;
  if (limits.memory) config.Memory = memoryBytes;
  if (limits.memory && limits.swap) config.MemorySwap = memoryBytes;
  // Docker refuses more processors than it has.
  if (limits.cpus) config.NanoCpus = Math.round(Math.min(cpus, processors) * 1e9);
  return config;
}
