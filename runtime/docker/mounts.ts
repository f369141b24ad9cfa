import type Docker from "dockerode";
import { usageError } from "../../common/errors.ts";
import { oneLine } from "../../common/text.ts";
import type { Mount } from "../types.ts";

/** The fields of a container's `HostConfig` that describe its mounts. */
export type MountConfig = Required<Pick<Docker.HostConfig, "Mounts" | "Tmpfs">> &
  Pick<Docker.HostConfig, "Binds">;

/** Describes mounts to Docker, which takes any path as it is in `Mounts`. */
export function dockerMounts(mounts: readonly Mount[]): MountConfig {
  return { Mounts: mounts.map(describeMount), Tmpfs: {} };
}

/**
 * Describes mounts to Podman, each in a form that cannot misread its paths. Podman joins each form
 * into a string and parses that again: `Mounts` at commas, the others at colons. That matters
 * because an agent can name a folder.
 */
export function podmanMounts(mounts: readonly Mount[]): MountConfig {
  const config: Required<MountConfig> = { Mounts: [], Binds: [], Tmpfs: {} };
  for (const mount of mounts) {
    if (mount.type === "empty") {
      refuseColon(mount.target);
      // By default Podman fills a tmpfs with the files that it covers, secrets included.
      config.Tmpfs[mount.target] = "ro,notmpcopyup";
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
  if (mount.type === "empty") return { Type: "tmpfs", Source: "", Target, ReadOnly: true };
  return { Type: "bind", Source: mount.source, Target, ReadOnly: mount.readOnly };
}
