// The watchdog runs this when a process dies with an OpenShell sandbox.
// Its arguments are the state folder and the run's id.
import { debugLog } from "../../../common/debug.ts";
import { StateFolder } from "../../../common/state-folder.ts";
import { takeOverAndDelete } from "../../../runtime/openshell/clean-up.ts";
import { readRemoteRuns } from "../../../runtime/openshell/remote-run.ts";
import { apply } from "../../../workspace/apply/apply.ts";
import { awayFile, listRuns } from "../../../workspace/state/records.ts";

const debug = debugLog("openshell");

/** Lets a creation that was under way reach the gateway, or there would seem to be no sandbox. */
const GRACE_MS = 1000;

const [root = "", id] = process.argv.slice(2);
const state = new StateFolder(root);
// On a failure the record or the copy stays, for `stop`, `prune` and `apply`.
setTimeout(() => finishRun().catch(debug.dropped("finish the run of a dead process")), GRACE_MS);

async function finishRun(): Promise<void> {
  const record = readRemoteRuns(state).find((one) => one.id === id && !one.owner.rescuing);
  if (!record) return;
  await takeOverAndDelete(state, record, process.env);
  const run = listRuns(state.root).find((one) => awayFile(state.root, one) === record.work?.marker);
  if (run && record.work?.applies) await apply(state.root, run, process.env);
}
