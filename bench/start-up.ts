import { writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  addedRow,
  type Bench,
  duration,
  folderIn,
  imageOf,
  medians,
  type Row,
  ratioRow,
  run,
  sandbox,
  timeOf,
} from "./measure.ts";
import { installPeer } from "./peers.ts";

/** Our time includes removing the container. The peer's does not. */
export async function measureStartUp(bench: Bench): Promise<Row[]> {
  const image = await imageOf(bench, "shell");
  const devcontainer = await installPeer(bench, "devcontainer");
  const project = folderIn(bench.scratch, "devcontainer");
  const settings = { image, runArgs: ["--network=none"], updateRemoteUserUID: false };
  writeFileSync(join(project, ".devcontainer.json"), JSON.stringify(settings));
  const where = ["--workspace-folder", project];

  const times = await medians(11, {
    ours: () => timeOf(() => sandbox(bench, "run", "shell", project, "--", "true")),
    docker: () =>
      timeOf(() => run(bench, "docker", ["run", "--rm", "--network=none", image, "true"])),
    async peer() {
      let container = "";
      const time = await timeOf(async () => {
        container = JSON.parse(
          (await run(bench, devcontainer, ["up", ...where])).stdout,
        ).containerId;
        await run(bench, devcontainer, ["exec", ...where, "true"]);
      });
      await bench.engine.api.getContainer(container).remove({ force: true });
      return time;
    },
  });
  return [
    ratioRow("run shell -- true", times.ours, ["devcontainer up + exec", times.peer], 0.5),
    { what: "(docker run true)", ours: duration(times.docker) },
  ];
}

export async function measureIdleCommands(bench: Bench): Promise<Row[]> {
  await imageOf(bench, "claudecode");
  const { node, build, help } = await medians(21, {
    node: () => timeOf(() => run(bench, process.execPath, ["-e", "0"])),
    build: () => timeOf(() => sandbox(bench, "image", "build", "claudecode")),
    help: () => timeOf(() => sandbox(bench, "--help")),
  });
  return [
    addedRow("image build, nothing changed", build, ["node -e 0", node], 150),
    addedRow("--help", help, ["node -e 0", node], 30),
  ];
}
