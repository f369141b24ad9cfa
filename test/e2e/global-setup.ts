import { realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { findEngine } from "../../runtime/docker/engine.ts";
import { removeOrphanVolumes } from "../../runtime/docker/volumes.ts";
import { BIN, cleanEnv, SHARED_HOME } from "../support/cli.ts";

/** Sets the machine up as a newcomer would: an engine, the base and the `shell` image. */
export default async function setup() {
  const options = {
    env: cleanEnv({ SANDBOX_HOME: SHARED_HOME }),
    extendEnv: false,
    stdin: "ignore",
    stderr: "inherit",
  } as const;
  await execa(process.execPath, [BIN, "setup", "--install-engine", "--harness", "shell"], options);
  // The tests' state folders are gone by then, and their checkouts with them.
  return async () => {
    await removeOrphanVolumes(
      await findEngine(options.env),
      join(realpathSync(tmpdir()), "sandbox-test-"),
    );
  };
}
