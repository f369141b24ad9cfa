import { chmodSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Mount } from "../../runtime/types.ts";
import { prepareCopy } from "../copy.ts";
import { inspect, isWithinAny, realPath } from "../fs/paths.ts";
import { gitVariables } from "../git/protect.ts";
import { withStandIns } from "../git/stand-ins.ts";
import type { Layout } from "../layout/layout.ts";
import { type Lease, leaseFolder, liveLeases, newLease, saveLease } from "../state/lease.ts";
import { copyFolder } from "../state/records.ts";
import type { WorkspaceOptions } from "../workspace.ts";
import { planMounts } from "./mounts.ts";
import { makeFillers, planShield } from "./plan.ts";

/** Gives a run's mounts. Its lease is on disk before anything is put in the project, so any crash can be tidied up. */
export function protectHost(
  layout: Layout,
  { id, name, stateDir, env, copy }: WorkspaceOptions,
): { lease: Lease; mounts: Mount[] } {
  const live = copy ? layout.extra : [...layout.own, ...layout.extra];
  const sources = live.map(({ source }) => source);
  const { rules, ...checks } = planShield(layout, live, env, liveLeases(stateDir));
  const secrets = layout.secrets.filter(
    (path) => isWithinAny(sources, path) && !inspect(path)?.isSocket(),
  );
  const lease: Lease = {
    ...newLease("run", id, name, layout.project),
    ...checks,
    env: gitVariables(env),
    writable: live.filter(({ readOnly }) => !readOnly).map(({ source }) => source),
    skipped: [...layout.rebuildable, ...layout.closed, ...layout.ours.map(realPath)],
    repos: layout.repos,
    hidden: Object.fromEntries(secrets.map((path) => [path, inspect(path)?.ino ?? 0])),
  };
  saveLease(stateDir, lease);
  makeFillers(lease.fillers);

  const folder = leaseFolder(stateDir, lease.id);
  const emptyFile = join(dirname(dirname(folder)), "empty");
  if (inspect(emptyFile)?.size !== 0) writeFileSync(emptyFile, "");
  chmodSync(emptyFile, 0o644);
  const fillers = lease.fillers.map(({ path }) => path);
  const mounts = planMounts(live, withStandIns(rules, layout.repos, fillers, folder), emptyFile);
  if (!copy) return { lease, mounts };
  const base = copyFolder(stateDir, lease);
  prepareCopy(base, layout);
  const copies = layout.own.map(
    (root): Mount => ({ type: "bind", ...root, source: base + root.source }),
  );
  return {
    lease,
    mounts: [...copies, ...mounts].sort((a, b) => a.target.length - b.target.length),
  };
}
