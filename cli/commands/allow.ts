import type { Command } from "commander";
import { usageError } from "../../common/errors.ts";
import { loadContext } from "../../config/context.ts";
import { allowHosts, type GrantOptions, listGrants } from "../../sandbox/grants.ts";
import { formatTable, print, printJson } from "../output.ts";

type Flags = Omit<GrantOptions, "cwd"> & { json?: boolean };

export function define(command: Command): void {
  command
    .argument(
      "[host...]",
      "HOST (ports 80 and 443), HOST:PORT or '*.DOMAIN'; with none, list what is allowed",
    )
    .option("--sandbox <name>", "only this sandbox (default: those of this folder)")
    .option("-a, --all", "every sandbox that is running")
    .option("--always", "later sandboxes too: save it in the configuration")
    .option("--remove", "take it back, for new connections")
    .option("--json", "print JSON")
    .action((hosts: string[], flags: Flags) =>
      hosts.length > 0 ? allow(hosts, flags) : list(flags),
    );
}

async function allow(hosts: string[], flags: Flags): Promise<void> {
  const change = await allowHosts(loadContext(), hosts, { ...flags, cwd: process.cwd() });
  if (flags.json) return printJson(change);
  const verb = change.removed ? "Removed" : "Allowed";
  const sandboxes = change.always ? [...change.sandboxes, "later sandboxes"] : change.sandboxes;
  print(`${verb} ${change.hosts.join(", ")} for ${sandboxes.join(", ")}.`);
}

function list(flags: Flags): void {
  if (flags.always || flags.remove) {
    throw usageError("Name a host.", "For example: sandbox allow example.com --always");
  }
  const grants = listGrants(loadContext(), flags.sandbox);
  const rows = grants.map(({ host, sandbox }) => [host, sandbox ?? "(always)"]);
  if (flags.json) printJson(grants);
  else if (grants.length === 0) print("No host has been allowed.");
  else print(formatTable([["HOST", "SANDBOX"], ...rows]));
}
