// Run by the watchdog when `sandbox run` dies without tidying up. Arguments: the state folder and the lease's id.
import { setTimeout } from "node:timers/promises";
import { type Lease, readLeases } from "../state/lease.ts";
import { repair, sweepAll } from "./repair.ts";
import { Sweeper } from "./sweep.ts";

/** A sandbox ends when its channel closes. Until it has, its mount points must stay. */
const GRACE_MS = 2000;

async function main(stateDir = "", id?: string): Promise<void> {
  const findLease = (): Lease | undefined => readLeases(stateDir).find((lease) => lease.id === id);
  const lease = findLease();
  if (!lease) return;
  await sweepAll(lease, new Sweeper(lease));
  await setTimeout(GRACE_MS);
  // Another command may have recovered it meanwhile, and what the user did since is theirs.
  if (findLease()) await repair(stateDir, lease);
}

main(process.argv[2], process.argv[3]);
