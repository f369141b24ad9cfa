import { randomBytes } from "node:crypto";
import { join } from "node:path";

/** The folder of all that is stored. This class alone decides what goes where in it. */
export class StateFolder {
  readonly root: string;
  /** The audit log. */
  readonly audit: string;
  /** OpenShell sandboxes that are on a gateway, by run id. */
  readonly openshell: string;
  /** V8's code cache, where the package's own folder is read-only. */
  readonly codeCache: string;
  /** What builds are downloading. */
  readonly downloads: string;
  /** What the hook check saw. */
  readonly evidence: string;
  /** What each local gateway allows. */
  readonly gateways: string;
  /** The agents' own logins. */
  readonly logins: string;
  /** The host's certificates, and what its package clients answered. */
  readonly network: string;
  /** One folder for each run: its record, events, grants, logs and socket. */
  readonly runs: string;
  /** Snapshots, copies and the agents' homes. */
  readonly workspaces: string;

  constructor(root: string) {
    this.root = root;
    this.audit = join(root, "audit");
    this.openshell = join(root, "openshell");
    this.codeCache = join(root, "code");
    this.downloads = join(root, "downloads");
    this.evidence = join(root, "evidence");
    this.gateways = join(root, "gateways");
    this.logins = join(root, "logins");
    this.network = join(root, "network");
    this.runs = join(root, "sandboxes");
    this.workspaces = join(root, "workspaces");
  }

  /** The folder of one run. Only its user can enter it. */
  run({ name, id }: { name: string; id: string }): string {
    return join(this.runs, `${name}.${id}`);
  }
}

/** The id that all of one run's data is stored under. Later ones sort later. */
export function newRunId(): string {
  return `${Date.now().toString(36).padStart(9, "0")}-${randomBytes(3).toString("hex")}`;
}
