// A run's side of its workspace: opening it, filling it, and turning its changes into events.
import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { Session } from "../../session/session.ts";
import { shown } from "../../workspace/fs/paths.ts";
import { type JournalLine, placeOf } from "../../workspace/history/journal.ts";
import { summariseRefs } from "../../workspace/history/summary.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { recoverCheckouts } from "../checkouts.ts";
import { packFolder } from "../guard/policy.ts";
import type { RunEventBody } from "../state/events.ts";
import type { RunScope } from "./run.ts";

/** Opens the run's files, after fetching what a killed run has left in this project's checkout. */
export async function openProject(scope: RunScope, personalMounts: string[]): Promise<Workspace> {
  const { context, request, settings, imageId, writer } = scope;
  const recover = async (): Promise<void> => {
    const notices = await recoverCheckouts(context, { project: request.project, imageId });
    notices.forEach(writer.notify);
  };
  await recover();
  const project = await scope.backend.openProject({
    id: request.id,
    name: request.name,
    project: request.project,
    env: context.env,
    stateDir: context.paths.state.root,
    copy: settings.copy,
    direct: settings.direct,
    unmask: settings.unmask,
    snapshot: settings.snapshot,
    extraMounts: [...settings.mount, ...personalMounts],
    trusted: obeyedPaths(scope),
    notify: writer.notify,
    onLine(line) {
      for (const event of eventsOf(line, request.project)) writer.emit(event);
    },
  });
  scope.defer(async () => {
    (await project.close()).forEach(writer.notify);
    // If the sandbox went first, the checkout is still open.
    await recover();
  });
  return project;
}

/** Brings the checkouts up to date, and returns what to tell the user. */
export function fillCheckouts(
  scope: RunScope,
  project: Workspace,
  { box }: Session,
): Promise<string[]> {
  return project.start((argv) => box.exec({ argv, env: {}, cwd: "/" }), scope.imageId);
}

/**
 * Waits until a call's changes are on the host. Past `patienceMs` they go on crossing by
 * themselves.
 */
export async function awaitCrossing(project: Workspace, patienceMs: number): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise((resolve) => {
    timer = setTimeout(resolve, patienceMs);
  });
  await Promise.race([project.flush(), late]);
  clearTimeout(timer);
}

/** What the next run would obey, and so must not come out unasked: rules, recipes and env files. */
function obeyedPaths({ context, settings }: RunScope): string[] {
  const { guardrail } = context.config;
  const postures = [guardrail, ...Object.values(guardrail.connectors)];
  const envFiles = settings.envFile
    .filter((file) => statSync(file, { throwIfNoEntry: false })?.isFile())
    .map((file) => resolve(file));
  const packs = postures.map((posture) => packFolder(context, posture));
  return [...packs, context.harnessDir, ...envFiles].filter((path) => path !== undefined);
}

function eventsOf(line: JournalLine, project: string): RunEventBody[] {
  if (line.type === "git") {
    return summariseRefs(project, [line]).map((ref) => ({ type: "ref", ...ref, call: line.call }));
  }
  if ((line.type !== "file" && line.type !== "held") || line.path.endsWith("/")) return [];
  const { before, after, call } = line;
  const written = before ? "modified" : "added";
  const held = line.type === "held" ? line.reason : undefined;
  return [
    {
      type: "file",
      path: shown(project, placeOf(line)),
      change: after ? written : "deleted",
      call,
      held,
    },
  ];
}
