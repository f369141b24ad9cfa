// MODEL_MINUTES=60 plays story after story for an hour. MODEL_SEED sets the first one.
import { copyFileSync, mkdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { packagePath } from "../../../common/paths.ts";
import { removeFolder } from "../../../workspace/state/folders.ts";
import { scratch } from "../../support/cli.ts";
import { World } from "./world.ts";

const LONG_RUN_MS = Number(process.env.MODEL_MINUTES ?? 0) * 60_000;
const FIRST_SEED = Number(process.env.MODEL_SEED ?? 1);
const SHORT_RUN_STORIES = 3;
const STEPS = 120;

test(
  "whatever the order of edits, git commands and kills: nothing is lost, no secret enters, and git's config and hooks stay",
  async () => {
    const folder = realpathSync(scratch());
    const host = join(folder, "host.cjs");
    await build({
      entryPoints: [packagePath("test/workspace/model/host.ts")],
      outfile: host,
      bundle: true,
      platform: "node",
      define: { "import.meta.dirname": JSON.stringify(packagePath("dist")) },
    });
    // A build during a long run must not change the program under it.
    process.env.CHECKOUT_PROGRAM = join(folder, "checkout.cjs");
    copyFileSync(packagePath("dist/checkout.cjs"), process.env.CHECKOUT_PROGRAM);

    const end = Date.now() + LONG_RUN_MS;
    let seed = FIRST_SEED;
    for (; seed < FIRST_SEED + SHORT_RUN_STORIES || Date.now() < end; seed++) {
      const top = join(folder, String(seed));
      mkdirSync(top);
      const world = new World(top, Math.imul(seed, 2654435761), host);
      const faults = await world.play(STEPS);
      expect(faults, `seed ${seed}:\n${world.log.join("\n")}\n`).toEqual([]);
      removeFolder(top);
    }
    if (LONG_RUN_MS > 0) process.stdout.write(`${seed - FIRST_SEED} stories passed\n`);
  },
  LONG_RUN_MS + 300_000,
);
