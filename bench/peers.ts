import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Bench, folderIn, run } from "./measure.ts";

const PEERS = { devcontainer: "@devcontainers/cli@0.91.0", "cc-safety-net": "cc-safety-net@2.4.5" };

/** Installs a peer from npm into the scratch folder, and returns its program. */
export async function installPeer(bench: Bench, name: keyof typeof PEERS): Promise<string> {
  const prefix = folderIn(bench.scratch, "peers");
  const program = join(prefix, "node_modules/.bin", name);
  if (!existsSync(program))
    await run(bench, "npm", ["install", "--prefix", prefix, "--ignore-scripts", PEERS[name]]);
  return program;
}
