import { notify } from "../../../cli/output.ts";
import { messageOf } from "../../../common/errors.ts";
import type { Context } from "../../../config/context.ts";
import type { Network } from "../../../network/open.ts";
import { Refused } from "../../../network/refusal.ts";
import { covers } from "../../../network/rule.ts";
import { followDenials } from "../../../runtime/openshell/denials.ts";
import type { OpenShellBox, OpenShellRuntime } from "../../../runtime/openshell/runtime.ts";
import type { Link } from "../../../runtime/openshell/ssh.ts";
import type { BoxSpec } from "../../../runtime/types.ts";
import { openSession, type Session, type SessionPlan } from "../../../session/session.ts";
import type { Hosting } from "../registry.ts";
import { hostsFor, modelFor, withoutHostEgress } from "./access.ts";
import { routeThroughSandbox } from "./model-route.ts";
import { placeMounts } from "./mounts.ts";
import { openProject, type Project } from "./project.ts";

/** One run on OpenShell: its policy carries the egress, its provider the key, and the project goes in as it can. */
export function openShellHosting(context: Context, runtime: OpenShellRuntime): Hosting {
  let project: Project;

  async function openRun(asked: SessionPlan, network: Network): Promise<Session> {
    const { upstream } = asked;
    const model = modelFor(context, upstream, network.allowed());
    const direct = network.mode === "open" ? asked : withoutHostEgress(asked, network);
    const { plan, notices, fill } = placeMounts(context.paths.stateDir, direct, project);
    let box: OpenShellBox;
    let hosts = hostsFor(network.allowed(), model);
    const start = async (spec: BoxSpec): Promise<OpenShellBox> => {
      box = await runtime.start(spec, { hosts, model, fill });
      return { ...box, notices };
    };
    const link = (): Link => box.link;
    const route = upstream && model && (() => routeThroughSandbox(link(), upstream));
    const session = await openSession({ ...plan, runtime: { name: runtime.name, start }, route });

    const stopFollowing = followDenials(link(), (target) =>
      network.report(
        model && covers(model, target)
          ? new Refused(target, "the model is reached only through the gate", null)
          : new Refused(target, "OpenShell's policy does not allow it"),
      ),
    );

    let updated = Promise.resolve();
    const update = async (): Promise<void> => {
      const wanted = hostsFor(network.allowed(), model);
      if (JSON.stringify(wanted) === JSON.stringify(hosts) || session.box.channel.destroyed) return;
      await box.setHosts(wanted);
      hosts = wanted;
    };
    const updateInTurn = (): void => {
      updated = updated
        .then(update)
        .catch((error) => notify(`The allowed hosts are unchanged: ${messageOf(error)}`));
    };
    network.onChange(updateInTurn);
    updateInTurn();
    return { ...session, close: () => session.close().finally(stopFollowing) };
  }

  return {
    async openWorkspace(options) {
      project = await openProject(context, runtime.gateway, options);
      return project.workspace;
    },
    openSession: openRun,
  };
}
