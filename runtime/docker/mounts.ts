import type Docker from "dockerode";
import { usageError } from "../../common/errors.ts";
import { oneLine } from "../../common/text.ts";
import type { Mount } from "../types.ts";

/** The fields of a container's `HostConfig` that describe its mounts. */
export type MountConfig = Required<Pick<Docker.HostConfig, "Mounts">> &
  Pick<Docker.HostConfig, "Binds">;

/** Describes mounts to Docker, which takes any path as it is in `Mounts`. */
export function dockerMounts(mounts: readonly Mount[]): MountConfig {
  return { Mounts: mounts.map(describeMount) };
}

/**
 * Describes mounts to Podman, each in a form that cannot misread its paths. Podman joins each form
 * into a string and parses that again: `Mounts` at commas, the others at colons. That matters
 * because an agent can name a folder.
 */
export function podmanMounts(mounts: readonly Mount[]): MountConfig {
  const config: Required<MountConfig> = { Mounts: [], Binds: [] };
  for (const mount of mounts) {
    if (mount.type === "volume") {
      refuseColon(mount.target);
      config.Binds.push(`${mount.name}:${mount.target}:nocopy`);
    } else if (/[,"\r\n]/.test(mount.source + mount.target)) {
      refuseColon(mount.source);
      refuseColon(mount.target);
      config.Binds.push(`${mount.source}:${mount.target}:${mount.readOnly ? "ro" : "rw"}`);
    } else {
      config.Mounts.push(describeMount(mount));
    }
  }
  return config;
}

function refuseColon(path: string): void {
  if (!path.includes(":")) return;
  throw usageError(
    `Podman cannot mount ${oneLine(path)}, because of its colon.`,
    "Rename the folder, or use Docker.",
  );
}

function describeMount(mount: Mount): Docker.MountSettings {
  const Target = mount.target;
  if (mount.type === "volume") {
    const VolumeOptions = { NoCopy: true } as Docker.MountSettings["VolumeOptions"];
    return { Type: "volume", Source: mount.name, Target, VolumeOptions };
  }
  return { Type: "bind", Source: mount.source, Target, ReadOnly: mount.readOnly };
}
