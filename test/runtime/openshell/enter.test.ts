import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { packagePath } from "../../../common/paths.ts";
import { encodeProcess } from "../../../runtime/openshell/exec.ts";
import { scratch } from "../../support/cli.ts";
import { hasLandlock } from "./support.ts";

const ENTER = packagePath("images/rootfs/opt/sandbox/openshell/enter");

function enter(argv, { cwd = "/usr", env = {}, input = "", folders = [] as string[] } = {}) {
  return spawnSync(
    "setpriv",
    ["--no-new-privs", "perl", ENTER, "/usr", "/etc", "/dev", ...folders],
    {
      input: Buffer.concat([encodeProcess({ argv, env, cwd }), Buffer.from(input)]),
      env: { PATH: "/usr/bin", SANDBOX_MODEL_KEY: "placeholder" },
      encoding: "utf8",
    },
  );
}

describe.runIf(hasLandlock)(
  "the script that starts a process on OpenShell (needs Landlock)",
  () => {
    test("passes words, variables and input on unchanged, and not the placeholder", () => {
      const script = 'printf "[%s]" "$PWD" "$A" "$SANDBOX_MODEL_KEY" "$@"; cat';
      const { stdout } = enter(["sh", "-c", script, "sh", "", "é\n$x", ""], {
        env: { A: "b=c\nd" },
        input: "rest",
      });
      expect(stdout).toBe("[/usr][b=c\nd][][][é\n$x][]rest");
    });

    test("reports statuses as a shell does", () => {
      const commands = [["sh", "-c", "exit 7"], ["sh", "-c", "kill -9 $$"], ["no-such-program"]];
      expect(commands.map((argv) => enter(argv).status)).toEqual([7, 137, 127]);
    });

    test("opens only the folders that it is given", () => {
      const folder = scratch({ file: "text" });
      expect(enter(["cat", `${folder}/file`], { folders: [folder] }).stdout).toBe("text");
      expect(enter(["cat", `${folder}/file`]).stderr).toContain("Permission denied");
    });
  },
);
