import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { newRunId } from "../../common/state-folder.ts";
import { removeFolder } from "../../workspace/state/folders.ts";
import { openWorkspace } from "../../workspace/workspace.ts";
import { sandboxAt, scratch } from "./cli.ts";

export const IDENTITY = {
  GIT_AUTHOR_NAME: "Test",
  GIT_AUTHOR_EMAIL: "test@example.com",
  GIT_COMMITTER_NAME: "Test",
  GIT_COMMITTER_EMAIL: "test@example.com",
};

export const REPO =
  "git init -qb main . && echo one > a.txt && mkdir src && seq 20 > src/b.txt && git add -A && git commit -qm first";

/** A project that `setup` has filled, with its own home and state folders beside it. */
export function project(setup = REPO, name = "project") {
  const top = scratch();
  const [path, stateDir, home] = [name, "state", "home"].map((part) => join(top, part));
  for (const folder of [path, home]) mkdirSync(folder, { recursive: true });
  onTestFinished(() => removeFolder(top));
  const env = { PATH: process.env.PATH, HOME: home, TOP: top, ...IDENTITY };
  const sh = (script: string, cwd = path) =>
    execFileSync("bash", ["-ec", script], { cwd, env, encoding: "utf8", stdio: "pipe" }).trimEnd();
  sh(setup);
  const open = (options = {}) =>
    openWorkspace({ id: newRunId(), name: "one", project: path, stateDir, env, ...options });

  /** A run with no container: the script acts on what would be mounted, and no mount holds it back. */
  async function run(script: string, options = {}) {
    const workspace = await open(options);
    await workspace.ready;
    try {
      sh(script, workspace.mounts.find(({ target }) => target === workspace.path).source);
    } catch (error) {
      await workspace.close();
      throw error;
    }
    return workspace.close();
  }

  const cli = sandboxAt(stateDir, { cwd: path });
  const json = async (...args: string[]) => JSON.parse((await cli([...args, "--json"])).stdout);
  return { top, path, stateDir, home, env, sh, open, run, cli, json };
}

/** Every path below a folder, with its type, mode and content. */
export function fingerprint(folder: string | Buffer, skip = /$^/, prefix = "") {
  const found = {};
  for (const name of readdirSync(folder, "buffer")) {
    const path = Buffer.concat([Buffer.from(folder), Buffer.from("/"), name]);
    const key = prefix + name.toString("latin1");
    if (skip.test(key)) continue;
    const stats = lstatSync(path);
    const content = stats.isFile()
      ? createHash("sha1").update(readFileSync(path)).digest("hex")
      : "";
    found[key] =
      `${stats.mode.toString(8)} ${stats.uid} ${stats.isSymbolicLink() ? readlinkSync(path, "latin1") : content}`;
    if (stats.isDirectory()) Object.assign(found, fingerprint(path, skip, `${key}/`));
  }
  return found;
}
