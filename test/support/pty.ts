import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { execa } from "execa";
import { expect, onTestFinished } from "vitest";
import { shellQuote } from "../../common/text.ts";
import { BIN, cleanEnv, SHARED_HOME, scratch } from "./cli.ts";

/** Runs the command line on a real terminal of 100 by 30, made by util-linux's `script`. */
export function onTerminal(args: string[], cwd: string, env = {}) {
  return commandOnTerminal(sandboxCommand(args), cwd, env);
}

export const sandboxCommand = (args: string[]) =>
  [process.execPath, "--", BIN, ...args].map(shellQuote).join(" ");

export function commandOnTerminal(sandbox: string, cwd: string, env = {}) {
  const notes = scratch();
  const command = `stty rows 30 cols 100; tty >${notes}/tty; stty -g >${notes}/before; ${sandbox}; status=$?; stty -g >${notes}/after; exit $status`;
  const child = execa("script", ["-qec", command, "/dev/null"], {
    cwd,
    env: cleanEnv({ SANDBOX_HOME: SHARED_HOME, TERM: "xterm-256color", SHELL: "/bin/sh", ...env }),
    extendEnv: false,
    reject: false,
  });
  onTestFinished(() => {
    child.kill();
  });
  let output = "";
  child.stdout.on("data", (chunk) => {
    output += chunk;
  });
  const note = (name) => readFileSync(join(notes, name), "utf8").trim();
  const text = () => stripVTControlCharacters(output);
  function type(keys: string) {
    child.stdin.write(keys);
  }
  const sees = async (pattern: RegExp) =>
    await expect.poll(text, { timeout: 120_000 }).toMatch(pattern);
  return {
    text,
    type,
    sees,
    /** A TUI drops the keys that come while it changes screens, so they are typed again until they have their effect. */
    typeUntil(keys: string, effect: RegExp) {
      type(keys);
      const timer = setInterval(type, 5000, keys);
      return sees(effect).finally(() => clearInterval(timer));
    },
    /** As when its window is closed. */
    close() {
      child.kill("SIGKILL");
    },
    resize: (columns: number, rows: number) =>
      execFileSync("stty", ["-F", note("tty"), "cols", `${columns}`, "rows", `${rows}`]),
    /** Its exit status, and whether the terminal's settings are as they were. */
    ended: async () => ({
      exitCode: (await child).exitCode,
      restored: note("before") === note("after"),
    }),
  };
}
