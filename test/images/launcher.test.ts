import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { execa } from "execa";
import { describe, expect, it } from "vitest";
import { packagePath } from "../../common/paths.ts";
import { hasProgram } from "../../runtime/docker/install.ts";
import { scratch } from "../support/cli.ts";

const LAUNCHER = packagePath("images/rootfs/opt/sandbox/launcher.sh");

function launch(steps, { cwd = scratch(), env = {}, args = [], input = "" } = {}) {
  const options = {
    cwd,
    input,
    reject: false,
    extendEnv: false,
    env: { HOME: cwd, PATH: process.env.PATH, ...env },
  };
  return execa("bash", ["--norc", "-pc", `. "$0"; ${steps}`, LAUNCHER, ...args], options);
}

describe.runIf(process.platform === "linux")("a launcher, which needs GNU tools,", () => {
  it("keeps a hook's shell from running ~/.bashrc or BASH_ENV", async () => {
    const cwd = scratch({ ".bashrc": "echo diverted" });
    const hook = `process.stdout.write(require("child_process").execFileSync("bash", ["-c", "echo hook"]))`;
    const env = { BASH_ENV: `${cwd}/.bashrc` };
    expect(
      (await launch('exec "$@"', { cwd, env, args: [process.execPath, "-e", hook] })).stdout,
    ).toBe("hook");
  });

  it.each([
    [["--pure"], 2],
    [["run", "--bare=1"], 2],
    [["--", "--pure"], 0],
    [["--purely", "pure", "--prompt=use --pure"], 0],
  ])("given %j, ends with %i", async (args, status) => {
    expect((await launch('refuse_flags "--pure --bare" "$@"', { args })).exitCode).toBe(status);
  });

  it.runIf(hasProgram("jq")).each([
    ['{"off": true}', "sandbox: s.json is off"],
    [
      '\uFEFF// a "note\r\n{"url": "http://a/*", /* } */ "o\\u0066f": true,\r\n}',
      "sandbox: s.json is off",
    ],
    ['{"text": "\\"off\\": true,}" /* "off": true */}', ""],
    ["", ""],
    ["{off: true}", expect.stringContaining("is not valid JSON")],
  ])("with jq at hand, reads the settings %j", async (text, message) => {
    const { stderr } = await launch('refuse_setting s.json .off "is off"', {
      cwd: scratch({ "s.json": text }),
    });
    expect(stderr).toEqual(message);
  });

  it("seeds over a link or a folder, and writes through neither", async () => {
    const cwd = scratch({ other: "kept" });
    symlinkSync("other", `${cwd}/link`);
    mkdirSync(`${cwd}/folder`);
    const { stdout } = await launch('seed ~/link A; seed ~/folder B; echo "${A-gone}"', {
      cwd,
      env: { A: "a", B: "b" },
    });
    const texts = ["link", "folder", "other"].map((name) => readFileSync(`${cwd}/${name}`, "utf8"));
    expect([stdout, ...texts]).toEqual(["gone", "a", "b", "kept"]);
  });

  it.each([
    [{ SANDBOX_PROMPT: "-n %s $(x)" }, "piped", "-n %s $(x)\n\npiped"],
    [{ SANDBOX_PROMPT: "alone" }, "", "alone"],
    [{}, "piped", "piped"],
  ])("joins %j and %j on stdin", async (env, input, joined) => {
    expect((await launch("prompt_to_stdin; exec cat", { env, input })).stdout).toBe(joined);
  });
});
