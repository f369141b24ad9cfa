import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { claudecode } from "../harnesses/claudecode/harness.ts";
import { followLog } from "../images/engine-log.ts";
import { planBase } from "../images/plan.ts";
import { contextStream } from "../images/tar.ts";
import {
  type Bench,
  imageOf,
  medians,
  type Row,
  ratioRow,
  run,
  sandbox,
  timeOf,
} from "./measure.ts";

/** Both sides download the agent afresh and use no cached layer. */
export async function measureColdBuild(bench: Bench): Promise<Row[]> {
  await imageOf(bench, "claudecode");
  const spec = `@anthropic-ai/claude-code-linux-${process.arch}@${claudecode.pin}`;
  const contestants = {
    ours: () =>
      timeOf(() => sandbox(bench, "image", "build", "claudecode", "--force", "--no-verify")),
    async floor(): Promise<number> {
      const folder = mkdtempSync(join(bench.scratch, "pack-"));
      let image = "";
      const time = await timeOf(async () => {
        const { stdout } = await run(bench, "npm", [
          "pack",
          spec,
          "--pack-destination",
          folder,
          "--cache",
          join(folder, "cache"),
        ]);
        image = await buildFrom(
          bench,
          planBase({ packages: [] }).tag,
          `ADD downloads/${stdout} /opt/agent/`,
          [stdout],
          folder,
        );
      });
      await bench.engine.api.getImage(image).remove();
      rmSync(folder, { recursive: true });
      return time;
    },
  };
  const { ours, floor } = await medians(3, contestants, { warmUp: false });
  return [ratioRow("Cold image build of Claude Code", ours, ["npm pack + one ADD", floor], 1.2)];
}

/** Adds one step to an image, and returns the new ID. */
export async function buildFrom(
  { engine }: Bench,
  base: string,
  step: string,
  downloads: string[] = [],
  folder = "",
): Promise<string> {
  const context = contextStream(
    new Map([["Dockerfile", Buffer.from(`FROM ${base}\n${step}\n`)]]),
    downloads,
    folder,
  );
  const log = await engine.api.buildImage(context, { nocache: true, networkmode: "none" });
  return (await followLog(log, "build")).ID ?? "";
}
