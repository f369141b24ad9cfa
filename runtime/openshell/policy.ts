import { INSIDE } from "../../common/inside.ts";
import type { BoxSpec } from "../types.ts";

/** A copy of busybox that the agent can neither read nor run. Only it may connect to the model. */
export const COURIER = "/courier/busybox";

export interface PolicyEndpoint {
  /** A name, an address, or `*.` and a name for all below it. */
  host: string;
  port: number;
}

/** What a sandbox may reach through OpenShell. */
export interface PolicyAccess {
  /** For every program inside. */
  hosts: PolicyEndpoint[];
  /** For the courier, with the key that the named provider holds. */
  model?: PolicyEndpoint & { provider: string };
}

export interface OpenShellPolicy {
  version: 1;
  filesystem_policy: { include_workdir: boolean; read_only: string[]; read_write: string[] };
  landlock: { compatibility: string };
  process: { run_as_user: string; run_as_group: string };
  network_policies: Record<
    string,
    { name: string; endpoints: object[]; binaries: { path: string }[] }
  >;
}

const READ_ONLY = [
  "/usr",
  "/lib",
  "/etc",
  "/opt",
  "/var",
  "/var/log",
  "/proc",
  "/sys",
  "/dev/urandom",
  "/dev/random",
];
const DEVICES = ["null", "zero", "full", "tty", "pts", "shm"].map((name) => `/dev/${name}`);
const WRITABLE = [INSIDE.home, "/tmp", "/var/tmp", ...DEVICES];
const INSPECTED = {
  protocol: "rest",
  access: "full",
  enforcement: "enforce",
  allow_encoded_slash: true,
};

/** A sandbox's policy, in a form that 0.0.111 and 0.1.x both take. What it does not name is denied. */
export function describePolicy(
  { user, mounts }: Pick<BoxSpec, "user" | "mounts">,
  { hosts, model }: PolicyAccess,
): OpenShellPolicy {
  const rules: OpenShellPolicy["network_policies"] = {};
  if (hosts.length > 0) {
    const distinct = new Map(
      hosts.map((endpoint) => [`${endpoint.host} ${endpoint.port}`, describeHost(endpoint)]),
    );
    rules.allowed = {
      name: "allowed",
      endpoints: [...distinct.values()],
      binaries: [{ path: "/**" }],
    };
  }
  if (model) {
    const { host, port, provider } = model;
    const endpoint = { host, port, ...INSPECTED, credential_binding: { provider } };
    rules.model = { name: "model", endpoints: [endpoint], binaries: [{ path: COURIER }] };
  }
  const binds = mounts.filter((mount) => mount.type === "bind");
  const writable = outermost([
    ...WRITABLE,
    ...binds.filter(({ readOnly }) => !readOnly).map(({ target }) => target),
  ]);
  const all = outermost([...READ_ONLY, ...writable, ...binds.map(({ target }) => target)]);
  const readable = all.filter((path) => !writable.includes(path));
  return {
    version: 1,
    filesystem_policy: {
      include_workdir: true,
      read_only: [...new Set([...READ_ONLY, ...(model ? [COURIER] : []), ...readable])],
      read_write: writable,
    },
    landlock: { compatibility: "hard_requirement" },
    process: { run_as_user: String(user.uid), run_as_group: String(user.gid) },
    network_policies: rules,
  };
}

/** The top-level folders that the agent may use: all that its policy names but the courier's, and OpenShell's own. */
export function agentFolders({
  filesystem_policy: { read_only, read_write },
}: OpenShellPolicy): string[] {
  const tops = [...read_only, ...read_write, "/run"].map((path) => `/${path.split("/")[1]}`);
  return [...new Set(tops)].filter((top) => !COURIER.startsWith(`${top}/`));
}

/** Other ports may not speak HTTP, so only their address is checked. OpenShell's `*` stops at a dot. */
function describeHost({ host, port }: PolicyEndpoint): object {
  return { host: host.replace(/^\*\./, "**."), port, ...([80, 443].includes(port) && INSPECTED) };
}

/** A policy holds 256 paths, and a project can have more masks than that. They need none: each is below a root. */
function outermost(paths: string[]): string[] {
  return [...new Set(paths)].filter((path) => !paths.some((other) => path.startsWith(`${other}/`)));
}
