import { INSIDE } from "../../common/inside.ts";
import type { BoxSpec } from "../types.ts";

/**
 * The courier carries model requests out through OpenShell. It is a copy of busybox that the agent
 * can neither read nor run, and the only program that may connect to the model.
 */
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
  ...["/usr", "/lib", "/etc", "/opt", "/var", "/var/log", "/proc", "/sys"],
  ...["/dev/urandom", "/dev/random"],
];
const DEVICES = ["null", "zero", "full", "tty", "pts", "shm"].map((name) => `/dev/${name}`);
const WRITABLE = [INSIDE.home, "/tmp", "/var/tmp", ...DEVICES];
const WEB_PORTS = [80, 443];
const INSPECTED = {
  protocol: "rest",
  access: "full",
  enforcement: "enforce",
  allow_encoded_slash: true,
};

/** Describes a sandbox's policy, in a form that 0.0.111 and 0.1.x both take. All else is denied. */
export function describeOpenShellPolicy(
  { user, mounts }: Pick<BoxSpec, "user" | "mounts">,
  access: PolicyAccess,
  driver?: string,
): OpenShellPolicy {
  const binds = mounts.filter((mount) => mount.type === "bind");
  const writableBinds = binds.filter(({ readOnly }) => !readOnly).map(({ target }) => target);
  const writable = outermost([...WRITABLE, ...writableBinds]);
  // In a container this is a link into /dev/pts, and OpenShell refuses a link.
  if (driver === "vm") writable.push("/dev/ptmx");
  const all = outermost([...READ_ONLY, ...writable, ...binds.map(({ target }) => target)]);
  const readOnly = new Set([...READ_ONLY, ...all.filter((path) => !writable.includes(path))]);
  if (access.model) readOnly.add(COURIER);
  return {
    version: 1,
    filesystem_policy: { include_workdir: true, read_only: [...readOnly], read_write: writable },
    landlock: { compatibility: "hard_requirement" },
    process: { run_as_user: String(user.uid), run_as_group: String(user.gid) },
    network_policies: describeNetwork(access),
  };
}

/**
 * Lists the top-level folders that the agent may use: /run and the policy's, less the courier's.
 */
export function agentFolders({ filesystem_policy: files }: OpenShellPolicy): string[] {
  const paths = [...files.read_only, ...files.read_write, "/run"];
  const tops = new Set(paths.map((path) => `/${path.split("/")[1]}`));
  return [...tops].filter((top) => !COURIER.startsWith(`${top}/`));
}

function describeNetwork({ hosts, model }: PolicyAccess): OpenShellPolicy["network_policies"] {
  const rules: OpenShellPolicy["network_policies"] = {};
  if (hosts.length > 0) {
    const distinct = new Map(hosts.map((one) => [`${one.host} ${one.port}`, one]));
    const endpoints = [...distinct.values()].map(describeEndpoint);
    rules.allowed = { name: "allowed", endpoints, binaries: [{ path: "/**" }] };
  }
  if (model) {
    const { host, port, provider } = model;
    const endpoint = { host, port, ...INSPECTED, credential_binding: { provider } };
    rules.model = { name: "model", endpoints: [endpoint], binaries: [{ path: COURIER }] };
  }
  return rules;
}

function describeEndpoint({ host, port }: PolicyEndpoint): object {
  // OpenShell's `*` stops at a dot.
  const address = { host: host.replace(/^\*\./, "**."), port };
  if (WEB_PORTS.includes(port)) return { ...address, ...INSPECTED };
  // Pass other ports untouched. OpenShell would end their TLS, and wait for the client to speak.
  return { ...address, tls: "skip" };
}

/**
 * Drops each path that is below another. A project can have more masks than a policy's 256 paths.
 */
function outermost(paths: string[]): string[] {
  return [...new Set(paths)].filter((path) => !paths.some((other) => path.startsWith(`${other}/`)));
}
