import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { packagePath } from "../../common/paths.ts";
import manifest from "../../package.json" with { type: "json" };
import { cleanEnv, scratch } from "../support/cli.ts";
import { builtImage } from "../support/images.ts";

/** The ways of docs/installing.md. Each gives what to pass to `npm install --global`. */
const SOURCES = {
  async "the packed tarball"(folder: string) {
    await execa({ cwd: packagePath() })`npm pack --ignore-scripts --pack-destination ${folder}`;
    return join(folder, `${manifest.name}-${manifest.version}.tgz`);
  },
  // The files as they are now, committed or not.
  async "a new clone"(folder: string) {
    const listing = await execa({ cwd: packagePath() })`git ls-files -co --exclude-standard`;
    for (const file of listing.stdout.split("\n")) {
      if (existsSync(packagePath(file))) cpSync(packagePath(file), join(folder, file));
    }
    await execa({ cwd: folder, env: cleanEnv(), extendEnv: false })`npm ci`;
    return folder;
  },
};

test.each(Object.keys(SOURCES))(
  "installed from %s, it plans the same image, checks it and runs it",
  async (source) => {
    const [prefix, project] = [scratch(), scratch()];
    const env = cleanEnv({ SANDBOX_HOME: join(prefix, "home") });
    const run = execa({ cwd: project, env, extendEnv: false, stdin: "ignore" });
    const from = await SOURCES[source](scratch());
    await run`npm install --global --ignore-scripts --prefix ${prefix} ${from}`;
    const sandbox = (args: string[]) => run(join(prefix, "bin/sandbox"), args);

    // A file missing from the package would give another tag.
    const [report] = JSON.parse((await sandbox(["setup", "--harness", "claude", "--json"])).stdout);
    expect(report).toMatchObject({ status: "verified", image: (await builtImage("claude")).image });
    await sandbox(["run", "claude", "--mock", "-p", "Run:\n$ touch made"]);
    expect(existsSync(join(project, "made"))).toBe(true);
  },
);
