import { INSIDE } from "../../common/inside.ts";
import type { BoxSpec, Mount } from "../types.ts";
import { type RemoteRunRecord, RUN_ID_LABEL } from "./remote-run.ts";

/** The ids of the image's user `sandbox`. */
export const IMAGE_USER = { uid: 1000, gid: 1000 };

/** The arguments that create a sandbox with nothing running in it but the process that keeps it up. */
export function creationArguments(
  { imageId, mounts, limits }: BoxSpec,
  claim: RemoteRunRecord,
  policyFile: string,
  isLocal: boolean,
): string[] {
  const flags = {
    name: claim.name,
    from: imageId,
    policy: policyFile,
    label: `${RUN_ID_LABEL}=${claim.id}`,
    // OpenShell runs every command in a login shell. The agent's home would let it put code in ours.
    env: `HOME=${INSIDE.tools}`,
    provider: claim.provider,
    cpu: limits.cpus && `${Math.round(limits.cpus * 1000)}m`,
    memory: (isLocal || !limits.memoryIsDefault) && `${Math.ceil(limits.memoryBytes / 2 ** 20)}Mi`,
    "driver-config-json":
      mounts.length > 0 && JSON.stringify({ docker: { mounts: mounts.map(describeMount) } }),
  };
  const given = Object.entries(flags).flatMap(([flag, value]) =>
    value ? [`--${flag}`, value] : [],
  );
  return [
    "sandbox",
    "create",
    "--detach",
    "--no-tty",
    "--no-auto-providers",
    ...given,
    "--",
    "sleep",
    "infinity",
  ];
}

/** A tmpfs belongs to root, so its mode makes it read-only to the agent. */
function describeMount(mount: Mount): object {
  return mount.type === "bind"
    ? { type: "bind", source: mount.source, target: mount.target, read_only: mount.readOnly }
    : { type: "tmpfs", target: mount.target, mode: 0o555 };
}
