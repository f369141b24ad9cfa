import { join } from "node:path";
import { messageOf } from "../../common/errors.ts";
import { inspect } from "../../workspace/fs/paths.ts";
import { list } from "../../workspace/fs/scan.ts";
import { type Host, homeOf, parseMount } from "../../workspace/layout/roots.ts";

export const PERSONAL_ROOT = "/var/tmp/personal";

/**
 * The read-only `--mount` values that share these folders of the user's home. Going through the
 * workspace's mounts hides the secret files in them, and refuses a link that leads to credentials.
 */
export function sharedMounts(
  folders: readonly string[],
  host: Host,
): { mounts: string[]; notices: string[] } {
  const mounts: string[] = [];
  const notices: string[] = [];
  const share = (path: string, place: string): string | undefined => {
    const mount = `${join(homeOf(host.env), path)}:${join(PERSONAL_ROOT, place, path)}:ro`;
    try {
      const { source } = parseMount(mount, host);
      mounts.push(mount);
      return source;
    } catch (error) {
      notices.push(`~/${path} is not shared. ${messageOf(error)}`);
      return undefined;
    }
  };
  for (const folder of folders.filter((path) => inspect(join(homeOf(host.env), path)))) {
    const source = share(folder, "shared");
    if (!source) continue;
    // Share each link's target too. Skill installers and dotfile managers fill these folders with
    // links, which would dangle inside.
    for (const name of list(source)?.names ?? []) {
      if (inspect(join(source, name))?.isSymbolicLink()) share(join(folder, name), "linked");
    }
  }
  return { mounts, notices };
}
