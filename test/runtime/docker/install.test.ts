import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { SILENT } from "../../../common/progress.ts";
import { installEngine } from "../../../runtime/docker/install.ts";
import { NoEngineError } from "../../../runtime/docker/no-engine.ts";
import { scratch } from "../../support/cli.ts";

const host = "unix:///var/run/docker.sock";

/** A new user's machine with systemd. Its `sudo` only notes what it is asked to run. */
function machine(errorCodeAfter: (commands: string[]) => string | undefined) {
  const folder = scratch({
    sudo: '#!/bin/sh\n[ "$1" = --non-interactive ] && shift\necho "$*" >>"$LOG"\n',
    log: "",
  });
  chmodSync(join(folder, "sudo"), 0o755);
  const commands = () => readFileSync(join(folder, "log"), "utf8").trim().split("\n");
  return {
    commands,
    env: { PATH: folder, LOG: join(folder, "log") },
    uid: 1234,
    userName: () => "ada",
    hasSystemd: true,
    hasProgram: (name) => name === "apt-get",
    async findEngine() {
      const code = errorCodeAfter(commands());
      if (code) throw new NoEngineError([{ address: { host }, error: systemError(code) }]);
      return { host };
    },
  };
}

const systemError = (code) => Object.assign(new Error(code), { code });

test("a user who is not in the docker group gets the engine now, and after the next login", async () => {
  const computer = machine((commands) =>
    commands.includes("chown 1234 /var/run/docker.sock") ? undefined : "EACCES",
  );
  expect(await installEngine(computer, SILENT)).toEqual({ host });
  expect(computer.commands()).toEqual([
    "apt-get update -qq",
    expect.stringMatching(/apt-get install .* docker\.io$/),
    "systemctl start docker",
    "chown 1234 /var/run/docker.sock",
    "gpasswd --add ada docker",
  ]);
});

test("a user who can already use the engine is given nothing", async () => {
  const computer = machine(() => undefined);
  await installEngine(computer, SILENT);
  expect(computer.commands().at(-1)).toBe("systemctl start docker");
});

test("an engine that does not come up is reported, and nothing is granted", async () => {
  const computer = machine(() => "ECONNREFUSED");
  await expect(installEngine(computer, SILENT)).rejects.toThrow("not running");
  expect(computer.commands().at(-1)).toBe("systemctl start docker");
});
