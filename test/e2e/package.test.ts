import { existsSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { packagePath } from "../../common/paths.ts";
import { cleanEnv, scratch } from "../support/cli.ts";
import { builtImage } from "../support/images.ts";

const SOURCES = {
  async "the packed tarball"(folder) {
    const args = ["pack", "--ignore-scripts", "--json", "--pack-destination", folder];
    return join(
      folder,
      JSON.parse((await execa("npm", args, { cwd: packagePath() })).stdout)[0].filename,
    );
  },
  // A repository of the files as they are now, committed or not.
  async "a git URL"(folder) {
    const git = (...args) =>
      execa("git", [`--git-dir=${folder}/repo.git`, `--work-tree=${packagePath()}`, ...args], {
        cwd: packagePath(),
      });
    await execa("git", ["init", "--bare", `${folder}/repo.git`]);
    await git("add", "--all");
    await git("-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-m", "Test");
    return `git+file://${folder}/repo.git`;
  },
};

test.each(Object.keys(SOURCES))(
  "installed from %s, it plans the same image, checks it and runs it",
  async (source) => {
    const [prefix, project] = [scratch(), scratch()];
    const env = cleanEnv({ SANDBOX_HOME: join(prefix, "home") });
    const run = (program, args) =>
      execa(program, args, { cwd: project, env, extendEnv: false, stdin: "ignore" });
    await run("npm", ["install", "--global", "--prefix", prefix, await SOURCES[source](scratch())]);
    const sandbox = (args) => run(join(prefix, "bin/sandbox"), args);

    // A file missing from the package would give another tag.
    const [report] = JSON.parse((await sandbox(["setup", "--harness", "claude", "--json"])).stdout);
    expect(report).toMatchObject({ status: "verified", image: (await builtImage("claude")).image });
    await sandbox(["run", "claude", "--mock", "-p", "Run:\n$ touch made"]);
    expect(existsSync(join(project, "made"))).toBe(true);
  },
);
