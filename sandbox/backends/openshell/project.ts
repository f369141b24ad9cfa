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
  const { uid, gid } = process.getuid?.()
    ? { uid: process.getuid(), gid: process.getgid?.() }
    : statSync(project);
  // The image's /root is closed to other users.
  if (!uid || !gid || isWithin("/root", project))
    return "it is root's, and OpenShell runs nothing as root";
  if (/:|\s$/.test(project)) return "OpenShell cannot mount a path with a colon or a final space";
  return gateway.mounts ? undefined : "this gateway allows no bind mounts";
}
