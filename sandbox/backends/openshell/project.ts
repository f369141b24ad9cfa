import { statSync } from "node:fs";
import type { Context } from "../../../config/context.ts";
import type { Gateway } from "../../../runtime/openshell/gateway.ts";
import type { Project } from "../../../session/backend.ts";
import { isWithin, realPath } from "../../../workspace/fs/paths.ts";
import { openWorkspace, type WorkspaceOptions } from "../../../workspace/workspace.ts";

/** Mounts the project where that can work, and uploads a copy elsewhere. */
export async function openProject(
  context: Context,
  gateway: Gateway,
  options: WorkspaceOptions,
): Promise<Project> {
  const obstacle = whyNotMount(context, gateway, realPath(options.project));
  if (!obstacle) {
    const workspace = await openWorkspace(options);
    return { ...workspace, inside: workspace.path };
  }
  return (await import("./uploaded.ts")).openUploaded(options, obstacle);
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
