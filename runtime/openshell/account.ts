import { chmodSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { INSIDE } from "../../common/inside.ts";
import type { BoxSpec, Mount } from "../types.ts";
import { retryOnGateway } from "./retry.ts";
import { runInside, type SshTarget } from "./ssh.ts";

/** A login shell that nothing can divert. An agent that starts its hooks through one ships it. */
const OWN_SHELL = `${INSIDE.tools}/login/bash`;

/** Names the agent's uid and gid in the folder of `accountMount`, as `init` does on Docker. */
export async function writeAccount(target: SshTarget, user: BoxSpec["user"]): Promise<void> {
  const look = `if [ -x ${OWN_SHELL} ]; then echo own; else echo usual; fi`;
  const found = await retryOnGateway(() => runInside(target, look));
  const shell = String(found).includes("usual") ? "/bin/bash" : OWN_SHELL;
  // libnss-extrausers hides a user whose group is below 500, except 100.
  const group = user.gid < 500 ? 100 : user.gid;
  const entries = {
    passwd: `agent:x:${user.uid}:${group}::${INSIDE.home}:${shell}`,
    group: `agent:x:${user.gid}:`,
  };
  for (const [name, entry] of Object.entries(entries)) {
    const file = join(target.folder, "account", name);
    writeFileSync(file, `${entry}\n`);
    chmodSync(file, 0o644);
  }
}

/** Mounts the folder of extra users. It is read-only, so the agent cannot pick its shell. */
export function accountMount(folder: string): Mount {
  const source = join(folder, "account");
  mkdirSync(source);
  chmodSync(source, 0o755);
  return { type: "bind", source, target: "/var/lib/extrausers", readOnly: true };
}
