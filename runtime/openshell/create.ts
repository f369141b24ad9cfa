import { messageOf, SandboxError, usageError } from "../../common/errors.ts";
import { INSIDE } from "../../common/inside.ts";
import type { BoxSpec, Mount } from "../types.ts";
import { runOpenShell, withFileForCli } from "./cli.ts";
import type { Gateway } from "./gateway.ts";
import type { OpenShellPolicy } from "./policy.ts";
import { type RemoteRunRecord, RUN_ID_LABEL } from "./remote-run.ts";

/** The ids of the image's user `sandbox`. */
export const IMAGE_USER = { uid: 1000, gid: 1000 };

/** Leaves time to pull a large image. OpenShell gives up after five minutes without progress. */
const CREATE_TIMEOUT_MS = 30 * 60_000;

/**
 * The main process, with which the sandbox would end. The agent may be able to signal it, so it has
 * a name that `pkill sleep` and `pkill perl` do not match.
 */
const MAIN_PROCESS = ["perl", "-e", "$0 = 'sandbox-main'; sleep while 1"];

/** Creates a sandbox in which only an idle main process runs. */
export async function createOnGateway(
  gateway: Gateway,
  spec: BoxSpec,
  record: RemoteRunRecord,
  policy: OpenShellPolicy,
): Promise<void> {
  const flags = [
    ...["--detach", "--no-tty", "--no-auto-providers"],
    ...["--name", record.name, "--from", spec.imageId, "--label", `${RUN_ID_LABEL}=${record.id}`],
    // OpenShell runs every command in a login shell. The agent's home would put its code in ours.
    ...["--env", `HOME=${INSIDE.tools}`],
  ];
  if (record.provider) flags.push("--provider", record.provider);
  flags.push(...resourceFlags(spec, gateway.local));

  function create(policyFile: string): Promise<string> {
    const args = ["sandbox", "create", ...flags, "--policy", policyFile, "--", ...MAIN_PROCESS];
    return runOpenShell(gateway.env, args, CREATE_TIMEOUT_MS);
  }
  try {
    await withFileForCli(gateway.env, policy, create);
  } catch (error) {
    throw explainRefusal(error, spec);
  }
}

function resourceFlags({ limits, mounts }: BoxSpec, isLocal: boolean): string[] {
  const flags: string[] = [];
  if (limits.cpus) flags.push("--cpu", `${Math.round(limits.cpus * 1000)}m`);
  if (isLocal || !limits.memoryIsDefault) {
    flags.push("--memory", `${Math.ceil(limits.memoryBytes / 2 ** 20)}Mi`);
  }
  if (mounts.length > 0) {
    const config = { docker: { mounts: mounts.map(describeMount) } };
    flags.push("--driver-config-json", JSON.stringify(config));
  }
  return flags;
}

function describeMount(mount: Mount): object {
  const { target } = mount;
  // A tmpfs belongs to root, so this mode makes it read-only to the agent.
  if (mount.type === "empty") return { type: "tmpfs", target, mode: 0o555 };
  return { type: "bind", source: mount.source, target, read_only: mount.readOnly };
}

/** Adds the fix to the refusals that have a known one. */
function explainRefusal(cause: unknown, { name, imageId }: BoxSpec): unknown {
  const message = messageOf(cause);
  if (message.includes(`'${name}' already exists`)) {
    const fix = "Choose another name with --name";
    return usageError(`The gateway has a sandbox named ${name}.`, fix);
  }
  if (message.includes("enable_bind_mounts")) {
    const fix = "The gateway no longer allows mounts. Run again, to upload";
    return new SandboxError(message, { fix, cause });
  }
  if (imageId.startsWith("sha256:") && /pull|image.*not (found|present)/i.test(message)) {
    const fix =
      "If the gateway has another engine, push the image with `sandbox image push`, and run it by digest";
    return new SandboxError(message, { fix, cause });
  }
  return cause;
}
