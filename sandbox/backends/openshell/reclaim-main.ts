// Run by the watchdog when a process dies with an OpenShell sandbox. Arguments: the state folder and the claim's id.
import { StateFolder } from "../../../common/state-folder.ts";
import { takeOverAndDelete } from "../../../runtime/openshell/clean-up.ts";
import { readRemoteRuns } from "../../../runtime/openshell/remote-run.ts";
import { apply } from "../../../workspace/apply/apply.ts";
import { awayFile, listRuns } from "../../../workspace/state/records.ts";

/** A creation that was under way must reach the gateway first, or there would seem to be nothing to remove. */
const GRACE_MS = 1000;

const [root = "", id] = process.argv.slice(2);
const state = new StateFolder(root);
// On a failure the claim or the copy stays, for `stop`, `prune` and `apply`.
setTimeout(() => finishRun().catch(() => {}), GRACE_MS);

async function finishRun(): Promise<void> {
  const claim = readRemoteRuns(state).find((one) => one.id === id && !one.owner.rescuing);
  if (!claim) return;
  await takeOverAndDelete(state, claim, process.env);
  const run = listRuns(state.root).find((one) => awayFile(state.root, one) === claim.work?.marker);
  if (run && claim.work?.applies) await apply(state.root, run, process.env);
}
