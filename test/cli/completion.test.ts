import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { sandboxAt, scratch } from "../support/cli.ts";

const ASK = {
  bash: (line) =>
    `source ./script; COMP_WORDS=(${line.replace(/ $/, ' ""')}); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _sandbox; printf '%s\\n' "\${COMPREPLY[@]}"`,
  zsh: (line) =>
    `source ./script; words=(${line.replace(/ $/, ' ""')}); CURRENT=$#words; compadd() { print -l -- $matches }; compset() {}; _default() {}; _bash_complete -F _sandbox`,
  fish: (line) => `source ./script; complete -C '${line}'`,
};

describe.each(Object.keys(ASK))("%s", (shell) => {
  test("completes commands, harnesses, flags, choices and sandboxes", async ({ skip }) => {
    skip(spawnSync(shell, ["--version"]).status !== 0, `${shell} is not installed`);
    const { stdout: script } = await sandboxAt()(["completion", shell]);
    const cwd = scratch({ script, "bin/sandbox": "#!/bin/sh\necho alpha; echo beta" });
    spawnSync("chmod", ["+x", join(cwd, "bin/sandbox")]);
    const env = { HOME: cwd, PATH: `${cwd}/bin:${process.env.PATH}` };
    for (const [line, offered, withheld] of [
      ["sandbox ru", "run", "claude"],
      ["sandbox run --name x cla", "claude", "run"],
      ["sandbox run claude --de", "--detach", "--as-host"],
      ["sandbox run claude --network ", "strict", "claude"],
      ["sandbox image build claude co", "codex", "build"],
      ["sandbox stop alpha b", "beta", "NAME"],
    ]) {
      const words = (
        await execa(shell, ["-c", ASK[shell](line)], { cwd, env, reject: false })
      ).stdout.split(/\s/);
      expect(words, line).toContain(offered);
      expect(words, line).not.toContain(withheld);
    }
  });
});
