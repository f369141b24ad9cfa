import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { SHARED_HOME, sandboxAt, scratch } from "../support/cli.ts";
import { engine } from "../support/images.ts";

/** Does what `ssh HOST docker system dial-stdio` does, with the engine on this machine. */
const dialStdio = (path: string) => `#!${process.execPath}
const socket = require("node:net").connect({ path: ${JSON.stringify(path)}, allowHalfOpen: true });
process.stdin.pipe(socket).pipe(process.stdout);
socket.on("end", () => process.stdout.write("", () => process.exit()));
`;

test("an engine behind ssh runs a sandbox, with a large input and a large output", async () => {
  const bin = scratch();
  const socket = (await engine()).host.replace("unix://", "");
  writeFileSync(join(bin, "ssh"), dialStdio(socket), { mode: 0o755 });
  const env = { DOCKER_HOST: "ssh://engine.invalid", PATH: `${bin}:${process.env.PATH}` };
  const input = "x".repeat(5e6);
  const args = ["run", "shell", scratch(), "--", "sh", "-c", "cat; exit 7"];
  const run = await sandboxAt(SHARED_HOME)(args, { env, input });
  expect(run.exitCode, String(run.stderr)).toBe(7);
  expect(run.stdout).toHaveLength(input.length);
});
