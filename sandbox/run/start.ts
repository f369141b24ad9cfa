import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Ending } from "../../cli/run/signals.ts";
import { SandboxError } from "../../common/errors.ts";
import { once } from "../../common/once.ts";
import type { Defer } from "../../common/scope.ts";
import type { Context } from "../../config/context.ts";
import { createWireGate } from "../../model-proxy/gate.ts";
import { type Network, openNetwork } from "../../network/open.ts";
import { openSession, type Session, type SessionPlan } from "../../session/session.ts";
import { packFolder } from "../guard/policy.ts";
import { keptHome } from "../personal/home.ts";
import { hasLogin, loginMount } from "../personal/login.ts";
import { planSetUp } from "../personal/personal.ts";
import { sweep } from "../state/clean-up.ts";
import { grantsFileOf } from "../state/record.ts";
import type { Ledger } from "../state/record-writer.ts";
import type { Admission } from "./prepare.ts";
import { type Supervision, supervise } from "./supervision.ts";

/** What the parts of one run share. */
export interface Run {
  context: Context;
  admission: Admission;
  ledger: Ledger;
  ending: Ending;
  /** Says something to the user, now or when it can be shown. */
  tell(line: string): void;
  defer: Defer;
}

/** A sandbox that is ready for its agent. */
export interface Assembly {
  session: Session;
  network: Network;
  supervision: Supervision;
  /** To tell the user before the agent starts. */
  notices: string[];
}

/**
 * Opens the files, the network, the guard and the sandbox. Only what the runtime needs is done before it is asked.
 * The rest, and the caller's `chore`, is done while it works.
 */
export async function assemble(run: Run, chore: () => Promise<void>): Promise<Assembly> {
  const { context, admission, ledger, ending, tell, defer } = run;
  const { env, config, paths } = context;
  const { target, backend, imageId, project, options, account, login } = admission;
  const { harness } = target;
  const { id, name } = ledger.record;
  const host = { env, stateDir: paths.state.root, project };
  const mode = options.network ?? config.network.mode;
  const folder = join(ledger.folder, "personal");
  const setUp = planSetUp({
    ...host,
    folder,
    personal: harness.personal,
    share: config.run.instructions,
    network: mode,
    hasLocales: config.image.packages.includes("locales-all"),
    login,
  });

  const { copy, unmask, snapshot } = options;
  const extraMounts = [...options.mount, ...setUp.extraMounts];
  const trusted = obeyedPaths(context, options.envFile);
  const workspace = await backend.openProject({
    id,
    ...host,
    name,
    copy,
    unmask,
    snapshot,
    extraMounts,
    trusted,
  });
  defer(async () => (await workspace.close()).forEach(tell));
  workspace.breach.then((reason) => ending.ask(new SandboxError(reason)));
  const inside = workspace.inside;

  const supervision = supervise(context, admission, name, inside);
  defer(() => [supervision.close()].filter(Boolean).forEach(tell));
  const { publish, hostPort: hostPorts } = options;
  const allowHosts = [...(options.allowHost ?? []), ...account.hosts, ...(login?.hosts ?? [])];
  const network = await openNetwork(context, {
    sandbox: name,
    grantsFile: grantsFileOf(paths.state, ledger.record),
    project,
    notify: tell,
    expected: admission.job.terminal && harness.tuiFetches,
    mode,
    allowHosts,
    publish,
    hostPorts,
  });
  defer(network.close);

  const upstream = options.mock
    ? await (await import("./mock.ts")).startMock(harness, defer)
    : admission.upstream;
  const { guard, tap } = supervision;
  const role = harness.hooks ? "second-line" : "judge";
  const wire =
    upstream &&
    createWireGate({
      guard,
      tools: harness.tools,
      mcpServers: Object.keys(config.run.mcp_servers),
      cwd: inside,
      role,
      stop: ending.ask,
    });

  const { user } = workspace;
  const home =
    options.history && config.run.history
      ? [keptHome(paths.state, project, harness.name, user)]
      : [];
  const signIn = login ? [loginMount(paths.state, harness.name, user)] : [];
  const mounts = [...home, ...signIn, setUp.mount];
  setUp.fill();
  const meanwhile = once(async () => {
    supervision.load();
    await chore();
    return sweep(context);
  });
  const box = {
    id,
    name,
    imageId,
    user,
    mounts,
    limits: ledger.limits,
    project: workspace,
    network,
    env: { TERM: "dumb", ...setUp.env, ...admission.variables },
  };
  const plan: SessionPlan = {
    backend,
    box,
    target,
    project: inside,
    guard,
    tap,
    upstream,
    wire,
    notify: tell,
    mcpServers: config.run.mcp_servers,
    hostEnv: env,
  };
  const session = await openSession(plan);
  defer(() =>
    session.close().catch((error: unknown) => {
      // The fault that ended the run is the one thrown, but this one says where the work is.
      if (!(ending.reason instanceof Error && error instanceof SandboxError)) throw error;
      tell(`sandbox: ${error.message}`);
      if (error.fix) tell(`  ${error.fix}`);
    }),
  );
  const patience = setTimeout(
    tell,
    2000,
    "Taking a snapshot of the project. The first one takes longest.",
  );
  defer(() => clearTimeout(patience));
  const snapshotTaken = workspace.ready.then(() => clearTimeout(patience));
  const ready = Promise.all([
    meanwhile(),
    snapshotTaken,
    network.attach(session.channel),
    setUp.link(session),
  ]);
  const [swept] = await Promise.race([
    ready,
    ending.asked.then((reason) => Promise.reject(reason)),
  ]);
  const notices = [
    ...swept,
    ...workspace.notices,
    ...setUp.notices,
    ...account.notices,
    ...(session.box.notices ?? []),
  ];
  if (login && !hasLogin(paths.state, harness.name, login))
    notices.push(`To sign in, ${login.how}.`);
  return { session, network, supervision, notices };
}

/** What the next run would obey, and so the agent must not write: rule packs, recipes, and files that name host variables. */
function obeyedPaths(context: Context, envFiles: readonly string[]): string[] {
  const { guardrail } = context.config;
  const packs = [guardrail, ...Object.values(guardrail.connectors)].flatMap(
    (posture) => packFolder(context, posture) ?? [],
  );
  return [
    ...packs,
    ...(context.harnessDir ? [context.harnessDir] : []),
    ...envFiles
      .filter((file) => statSync(file, { throwIfNoEntry: false })?.isFile())
      .map((file) => resolve(file)),
  ];
}
