import { execa } from "execa";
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
}
