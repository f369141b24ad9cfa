import { existsSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa, execaSync } from "execa";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { packagePath } from "../../common/paths.ts";
import { cleanEnv, scratch } from "../support/cli.ts";
import { SOON, workplace } from "./sandboxes-support.ts";

/** Release 0.1.0. It is built from the history, and what it stores is opened by today's code. */
const RELEASE = "bfad645";
const inCheckout = { cwd: packagePath() };
const hasHistory = !execaSync({ ...inCheckout, reject: false })`git cat-file -e ${RELEASE}`.failed;

describe.skipIf(!hasHistory)("what release 0.1.0 stored (needs the git history)", () => {
  let release: string;
  beforeAll(async () => {
    release = mkdtempSync(join(tmpdir(), "sandbox-release-"));
    await execa(inCheckout)`git archive ${RELEASE}`.pipe`tar x -C ${release}`;
    symlinkSync(packagePath("node_modules"), join(release, "node_modules"));
    await execa({ cwd: release })`node scripts/build.mjs`;
    return () => rmSync(release, { recursive: true });
  });

  function bothReleases(files = {}) {
    const place = workplace({ project: scratch(files) });
    const env = cleanEnv({ SANDBOX_HOME: place.home });
    const options = { cwd: place.project, env, extendEnv: false, stdin: "ignore" } as const;
    const old = (...args) => execa("node", ["--", `${release}/dist/sandbox.js`, ...args], options);
    return { ...place, old };
  }

  test("its configuration, record, logs, audit log, snapshot and home open whole", async () => {
    const { project, name, sandbox, json, old } = bothReleases({ notes: "mine" });
    await old("allow", "example.com", "--always");
    await old("policy", "disable", "files.wipe-home");
    const commands = ["git push -f origin main", "curl -s refused.invalid", "mv notes ~/kept"];
    const prompt = ["Run:", ...commands].join("\n$ ");
    await old("run", "claude", "--mock", "--detach", "--name", name, "-p", prompt);
    await expect.poll(async () => (await json("status", name)).state, SOON).toBe("stopped");
    const then = async (...args) => JSON.parse((await old(...args, "--json")).stdout);

    expect(await json("status", name)).toMatchObject(await then("status", name));
    expect(await json("status", name)).toMatchObject({
      calls: 3,
      blockedCalls: [{ tool: "Bash" }],
    });
    expect(await json("list")).toEqual(await then("list"));
    expect(await json("alerts", "--results")).toEqual(await then("alerts", "--results"));
    expect((await sandbox(["logs", name])).stdout).toBe((await old("logs", name)).stdout);
    expect((await json("config")).config).toMatchObject({
      network: { allow: ["example.com"] },
      guardrail: { disabled_rules: ["files.wipe-home"] },
    });
    expect((await json("diff", name)).files).toMatchObject([{ path: "notes", change: "deleted" }]);
    await sandbox(["undo", name, "--yes"]);
    expect(readFileSync(join(project, "notes"), "utf8")).toBe("mine");

    // Its evidence is stale, so the image is checked again.
    const again = await sandbox(["run", "claude", "--mock", "-p", "Run:\n$ cat ~/kept"]);
    expect(again.stderr).toContain("Check Claude Code");
    expect(again.stdout).toContain("mine");
  });

  test("a copy that it never applied is applied", async () => {
    const { project, name, sandbox, old } = bothReleases();
    await old("run", "shell", "--copy", "--name", name, "--", "touch", "made");
    expect((await sandbox(["apply", name])).exitCode).toBe(0);
    expect(existsSync(join(project, "made"))).toBe(true);
  });

  test("a sandbox that it still hosts takes grants and commands, and is stopped", async () => {
    const { name, sandbox, json, old } = bothReleases();
    await old(
      "run",
      "shell",
      "--detach",
      "--name",
      name,
      "--allow-host",
      "a.example",
      "--",
      "sleep",
      "600",
    );
    onTestFinished(() => old("stop", "--all"));
    await sandbox(["allow", "b.example"]);
    expect(JSON.parse((await old("allow", "--json")).stdout)).toEqual([
      { host: "a.example", sandbox: name },
      { host: "b.example", sandbox: name },
    ]);
    expect((await sandbox(["exec", name, "--", "echo", "hi"])).stdout).toBe("hi");
    await sandbox(["stop", name]);
    expect(await json("list")).toMatchObject([{ name, state: "stopped" }]);
  });
});
