import { chmodSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { INSIDE } from "../../common/inside.ts";
import type { BoxSpec, Mount } from "../types.ts";
import { retry } from "./retry.ts";
import { runInside, type SshTarget } from "./ssh.ts";

/** An agent that starts its hooks through the login shell ships one that nothing can divert. */
const OWN_SHELL = `${INSIDE.tools}/login/bash`;

/** Where the image looks for more users. It is read-only, so that the agent cannot choose its login shell. */
export function accountMount(folder: string): Mount {
  const source = join(folder, "account");
  mkdirSync(source);
  chmodSync(source, 0o755);
  return { type: "bind", source, target: "/var/lib/extrausers", readOnly: true };
}

/** Names the agent's ids, as a container's first process does on Docker. */
export async function writeAccount(link: SshTarget, { uid, gid }: BoxSpec["user"]): Promise<void> {
  const found = await retry(() =>
    runInside(link, `if [ -x ${OWN_SHELL} ]; then echo own; else echo usual; fi`),
  );
  const shell = String(found).includes("usual") ? "/bin/bash" : OWN_SHELL;
  const entries = {
    passwd: `agent:x:${uid}:${gid < 500 ? 100 : gid}::${INSIDE.home}:${shell}`,
    group: `agent:x:${gid}:`,
  };
  for (const [name, entry] of Object.entries(entries)) {
    const file = join(link.folder, "account", name);
    writeFileSync(file, `${entry}\n`);
    chmodSync(file, 0o644);
  }
}
