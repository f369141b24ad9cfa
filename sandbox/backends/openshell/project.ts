import { statSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { usageError } from "../../../common/errors.ts";
import { INSIDE } from "../../../common/inside.ts";
import type { Context } from "../../../config/context.ts";
import type { Gateway } from "../../../runtime/openshell/gateway.ts";
import { isWithin, isWithinAny, realPath } from "../../../workspace/fs/paths.ts";
import type { Workspace, WorkspaceOptions } from "../../../workspace/workspace.ts";
import { COPIES_ROOT, UPLOAD_ROOT } from "./mounts.ts";

/**
 * Where the gateway can mount, a checkout has the project's own path and is kept between runs.
 * Elsewhere it is on the sandbox's own disk.
 */
export async function openProject(
  context: Context,
  gateway: Gateway,
  options: WorkspaceOptions,
): Promise<Workspace> {
  const { Workspace } = await import("../../../workspace/workspace.ts");
  const obstacle = whyNotMount(context, gateway, realPath(options.project));
  const backend = { name: "openshell", identity: gateway.address.server };
  if (!obstacle) return new Workspace(options, { backend, isKept: true, insideOf: (path) => path });
  if (options.direct)
    throw usageError(
      `--direct cannot work here: ${obstacle}.`,
      "Leave it out, or use --runtime docker",
    );
  return new Workspace(options, { backend, isKept: false, insideOf: onOwnDisk });
}

/** The agent can make a folder only in its home and in /var/tmp. */
function onOwnDisk(target: string, projectTop: string): string {
  if (isWithin(projectTop, target))
    return join(UPLOAD_ROOT, basename(projectTop), relative(projectTop, target));
  return isWithinAny([INSIDE.home, COPIES_ROOT], target) ? target : COPIES_ROOT + target;
}

function whyNotMount({ config }: Context, gateway: Gateway, project: string): string | undefined {
  if (config.openshell.files === "upload") return "openshell.files is set to upload";
  // The image's /root is closed to other users.
  if (wouldRunAsRoot(project) || isWithin("/root", project)) {
    return "it is root's, and OpenShell runs nothing as root";
  }
  if (/:|\s$/.test(project)) return "OpenShell cannot mount a path with a colon or a final space";
  if (!gateway.mounts) return "this gateway allows no bind mounts";
  return undefined;
}

/** Whether the agent would have root's uid or gid. Root's runs take the project owner's ids. */
function wouldRunAsRoot(project: string): boolean {
  if (process.getuid?.()) return !process.getgid?.();
  const { uid, gid } = statSync(project);
  return uid === 0 || gid === 0;
}
