import type Docker from "dockerode";
import { usageError } from "../../common/errors.ts";
import { oneLine } from "../../common/text.ts";
import type { Mount } from "../types.ts";

export type Mounting = Required<Pick<Docker.HostConfig, "Mounts" | "Tmpfs">> &
  Pick<Docker.HostConfig, "Binds">;

/** Docker takes any path as it is in `Mounts`. */
export function dockerMounts(mounts: readonly Mount[]): Mounting {
  return { Mounts: mounts.map(describeMount), Tmpfs: {} };
}

/**
 * Podman joins each form into a string and parses that again: `Mounts` at commas, the others at colons. An agent can
 * name a folder, so each path goes in a form that cannot misread it.
 */
export function podmanMounts(mounts: readonly Mount[]): Mounting {
  const result: Required<Mounting> = { Mounts: [], Binds: [], Tmpfs: {} };
  for (const mount of mounts) {
    const paths = mount.type === "bind" ? mount.source + mount.target : mount.target;
    if (mount.type === "bind" && !/[,"\r\n]/.test(paths)) result.Mounts.push(describeMount(mount));
    else if (paths.includes(":")) {
      const path =
        mount.type === "bind" && mount.source.includes(":") ? mount.source : mount.target;
      throw usageError(
        `Podman cannot mount ${oneLine(path)}, because of its colon.`,
        "Rename the folder, or use Docker.",
      );
    } else if (mount.type === "bind")
      result.Binds.push(`${mount.source}:${mount.target}:${mount.readOnly ? "ro" : "rw"}`);
    // By default it fills a tmpfs with what that covers, secrets and all.
    else result.Tmpfs[mount.target] = "ro,notmpcopyup";
  }
  return result;
}

function describeMount(mount: Mount): Docker.MountSettings {
  return mount.type === "bind"
    ? { Type: "bind", Source: mount.source, Target: mount.target, ReadOnly: mount.readOnly }
    : { Type: "tmpfs", Source: "", Target: mount.target, ReadOnly: true };
}
