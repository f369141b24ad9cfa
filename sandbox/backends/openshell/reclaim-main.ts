// Run by the watchdog when a process dies with an OpenShell sandbox. Arguments: the state folder and the claim's id.
import { readClaims } from "../../../runtime/openshell/claim.ts";
import { rescue } from "../../../runtime/openshell/release.ts";
import { apply } from "../../../workspace/apply/apply.ts";
import { awayFile, listRuns } from "../../../workspace/state/records.ts";

/** A creation that was under way must reach the gateway first, or there would seem to be nothing to remove. */
const GRACE_MS = 1000;

const [stateDir = "", id] = process.argv.slice(2);
// On a failure the claim or the copy stays, for `stop`, `prune` and `apply`.
setTimeout(() => finishRun().catch(() => {}), GRACE_MS);

async function finishRun(): Promise<void> {
  const claim = readClaims(stateDir).find((one) => one.id === id && !one.owner.rescuing);
  if (!claim) return;
  await rescue(stateDir, claim, process.env);
  const run = listRuns(stateDir).find((one) => awayFile(stateDir, one) === claim.work?.marker);
  if (run && claim.work?.applies) await apply(stateDir, run, process.env);
}
