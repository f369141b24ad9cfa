// The host's side of a run, in a process of its own so that the model test can kill it.
import { newRunId } from "../../../common/state-folder.ts";
import { Workspace } from "../../../workspace/workspace.ts";
import { LocalSandbox } from "../../support/local-sandbox.ts";

const [top = ""] = process.argv.slice(2);
const [stateDir, env] = [`${top}/state`, { HOME: `${top}/home` }];
const box = new LocalSandbox(`${top}/disk`);
const notices: string[] = [];
let workspace: Workspace;

const commands = {
  async start() {
    notices.push(...(await box.recover(stateDir, env)));
    const options = { id: newRunId(), name: "one", project: `${top}/project`, stateDir, env };
    workspace = new Workspace({ ...options, notify: (line) => notices.push(line) }, box.placement);
    await workspace.start(box.startInside);
  },
  flush: () => workspace.flush(),
  killProgram: () => box.program?.kill("SIGKILL"),
  async end() {
    await workspace.finish();
    notices.push(...(await workspace.close()));
  },
};

process.on("message", async (name: keyof typeof commands) => {
  await commands[name]();
  process.send?.({ notices: notices.splice(0), program: box.program?.pid });
});
