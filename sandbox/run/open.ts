import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { debugLog } from "../../common/debug.ts";
import { SandboxError } from "../../common/errors.ts";
import type { Guard } from "../../guard/types.ts";
import { demoScript } from "../../mock-model/demo.ts";
import { createWireGate, type WireGate } from "../../model-proxy/gate.ts";
import { mockUpstream, type Upstream } from "../../model-proxy/upstream.ts";
import { type Network, openNetwork } from "../../network/open.ts";
import type { Mount } from "../../runtime/types.ts";
import type { Project } from "../../session/backend.ts";
import { openSession, type Session } from "../../session/session.ts";
import { abilitiesOf } from "../../verify/gate.ts";
import { openGuard } from "../guard/open.ts";
import { packFolder } from "../guard/policy.ts";
import { keptHome } from "../personal/home.ts";
import { loginMount } from "../personal/login.ts";
import { planSetUp, type SetUp } from "../personal/personal.ts";
import { describeVerdicts } from "../state/activity.ts";
import { cleanUpDeadRuns } from "../state/clean-up.ts";
import { grantsFileOf } from "../state/record.ts";
import { Processes } from "./processes.ts";
import { ResumeHint } from "./resume.ts";
import type { RunScope } from "./run.ts";

const debug = debugLog("run");

/** By then the backend has sent its requests, so the host's blocking work overlaps the wait. */
const BACKEND_HEAD_START_MS = 40;
const SLOW_SNAPSHOT_MS = 2000;

/** Opens the project, the guard, the network and the sandbox. They close in reverse. */
export async function openSandbox(scope: RunScope): Promise<Processes> {
  const { context, request, settings, target, backend, imageId, evidence, writer } = scope;
  const resumeHint = new ResumeHint(scope);
  scope.defer(() => resumeHint.show());

  const setUp = planPersonalSetUp(scope);
  const project = await openProject(scope, setUp);
  scope.defer(() => showVerdicts(scope));
  const abilities = abilitiesOf(evidence, request.job.terminal !== undefined);
  const guard = openGuard(context, {
    harness: target.harness,
    project: project.inside,
    abilities,
    emit: (event) => writer.emit(event),
  });
  const network = await openRunNetwork(scope);
  const upstream = settings.mock ? await startMock(scope) : scope.access.upstream;
  setUp.fill();

  const starting = openSession({
    backend,
    box: {
      id: request.id,
      name: request.name,
      imageId,
      user: project.user,
      limits: settings.limits,
      mounts: [...storedMounts(scope, project), setUp.mount],
      env: { TERM: "dumb", ...setUp.env, ...scope.env.variables },
      project,
      network,
    },
    target,
    project: project.inside,
    guard,
    upstream,
    wire: upstream && openWireGate(scope, guard, project),
    mcpServers: settings.mcpServers,
    hostEnv: context.env,
    notify: writer.notify,
    tap(name, event) {
      writer.emit({ type: "hook", name: name.slice(0, 40) });
      resumeHint.noteHook(name, event);
      return false;
    },
  });
  const cleaningUp = sleep(BACKEND_HEAD_START_MS)
    .then(() => cleanUpDeadRuns(context))
    .catch(debug.dropped("clean up after dead runs"));
  const session = await starting;
  scope.defer(() => closeSession(scope, session));

  const ready = [
    awaitSnapshot(scope, project),
    network.attach(session.channel),
    setUp.link(session),
  ];
  await Promise.race([
    Promise.all(ready),
    scope.stopper.stopped.then((reason) => Promise.reject(reason)),
  ]);
  [
    ...scope.env.notices.map((notice) => `sandbox: ${notice}`),
    ...describeEvidence(scope),
    ...((await cleaningUp) ?? []),
    ...project.notices,
    ...setUp.notices,
    ...(session.box.notices ?? []),
    ...scope.access.notices,
  ].forEach(writer.notify);
  return new Processes(scope, session, abilities);
}

function planPersonalSetUp({
  context,
  request,
  settings,
  target,
  access,
  writer,
}: RunScope): SetUp {
  return planSetUp({
    env: context.env,
    stateDir: context.paths.state.root,
    project: request.project,
    folder: join(writer.folder, "personal"),
    personal: target.harness.personal,
    share: settings.instructions,
    network: settings.network,
    hasLocales: context.config.image.packages.includes("locales-all"),
    login: access.login,
  });
}

async function openProject(scope: RunScope, setUp: SetUp): Promise<Project> {
  const { context, request, settings, writer } = scope;
  const project = await scope.backend.openProject({
    id: request.id,
    name: request.name,
    project: request.project,
    env: context.env,
    stateDir: context.paths.state.root,
    copy: settings.copy,
    unmask: settings.unmask,
    snapshot: settings.snapshot,
    extraMounts: [...settings.mount, ...setUp.extraMounts],
    trusted: obeyedPaths(scope),
  });
  scope.defer(async () => (await project.close()).forEach(writer.notify));
  project.breach.then((reason) => scope.stopper.stop(new SandboxError(reason)));
  return project;
}

/** What the next run would obey, and so the agent must not write: rules, recipes and env files. */
function obeyedPaths({ context, settings }: RunScope): string[] {
  const { guardrail } = context.config;
  const postures = [guardrail, ...Object.values(guardrail.connectors)];
  const envFiles = settings.envFile
    .filter((file) => statSync(file, { throwIfNoEntry: false })?.isFile())
    .map((file) => resolve(file));
  const packs = postures.map((posture) => packFolder(context, posture));
  return [...packs, context.harnessDir, ...envFiles].filter((path) => path !== undefined);
}

async function openRunNetwork(scope: RunScope): Promise<Network> {
  const { context, request, settings, target, access, writer } = scope;
  const network = await openNetwork(context, {
    sandbox: request.name,
    project: request.project,
    grantsFile: grantsFileOf(context.paths.state, writer.record),
    mode: settings.network,
    allowHosts: [...settings.allowHost, ...access.hosts],
    publish: settings.publish,
    hostPorts: settings.hostPort,
    expected: request.job.terminal && target.harness.tuiFetches,
    notify: writer.notify,
    report: ({ host, port, reason, command }) =>
      writer.emit({ type: "refused", host, port, reason, command }),
  });
  scope.defer(network.close);
  return network;
}

/** Starts the model of `--mock`. A harness that uses none gets none. */
async function startMock({ target: { harness }, defer }: RunScope): Promise<Upstream | undefined> {
  const [provider] = harness.providers;
  if (!provider) return undefined;
  const { serveMockModel } = await import("../mock.ts");
  const ownShell = harness.probes?.shell;
  const mock = await serveMockModel({ script: ownShell && demoScript(ownShell) });
  defer(mock.close);
  return mockUpstream(provider, mock.url);
}

function openWireGate(scope: RunScope, guard: Guard, project: Project): WireGate {
  const { tools, hooks } = scope.target.harness;
  return createWireGate({
    guard,
    tools,
    mcpServers: Object.keys(scope.settings.mcpServers),
    cwd: project.inside,
    role: hooks ? "second-line" : "judge",
    stop: scope.stopper.stop,
  });
}

/** The agent's kept home and its login, where the run uses them. */
function storedMounts(scope: RunScope, { user }: Project): Mount[] {
  const { state } = scope.context.paths;
  const harness = scope.target.harness.name;
  const mounts: Mount[] = [];
  if (scope.settings.history) mounts.push(keptHome(state, scope.request.project, harness, user));
  if (scope.access.login) mounts.push(loginMount(state, harness, user));
  return mounts;
}

async function awaitSnapshot({ writer, defer }: RunScope, project: Project): Promise<void> {
  const notice = "Taking a snapshot of the project. The first one takes longest.";
  const timer = setTimeout(writer.notify, SLOW_SNAPSHOT_MS, notice);
  defer(() => clearTimeout(timer));
  await project.ready;
  clearTimeout(timer);
}

async function closeSession({ stopper, writer }: RunScope, session: Session): Promise<void> {
  try {
    await session.close();
  } catch (error) {
    // The fault that ended the run is the one thrown, but this one says where the work is.
    if (!(stopper.reason instanceof Error && error instanceof SandboxError)) throw error;
    writer.notify(`sandbox: ${error.message}`);
    if (error.fix) writer.notify(`  ${error.fix}`);
  }
}

function describeEvidence({ request, target, backend, evidence }: RunScope): string[] {
  if (!evidence) return [];
  const agent = `${target.harness.title} ${target.version}`;
  return [`sandbox ${request.name}: ${agent} on ${backend.name}, verified, ${evidence.tier} tier`];
}

function showVerdicts({ writer }: RunScope): void {
  const summary = describeVerdicts(writer.record.activity, writer.record.name);
  if (summary) writer.notify(summary);
  if (writer.isAuditIncomplete) {
    writer.notify("The audit log is incomplete: it could not be written.");
  }
}
