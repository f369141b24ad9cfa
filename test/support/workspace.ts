import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { newRunId } from "../../common/state-folder.ts";
import { removeFolder } from "../../workspace/state/folders.ts";
import { Workspace } from "../../workspace/workspace.ts";
import { sandboxAt, scratch } from "./cli.ts";
import { LocalSandbox } from "./local-sandbox.ts";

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
  const box = new LocalSandbox(join(top, "disk"));

  /**
   * A run with no container. `agent` runs a script in its checkout, and `call` also waits for it.
   */
  async function open(options = {}, placement = box.placement) {
    const notices: string[] = [];
    const notify = (line: string) => notices.push(line);
    const workspace = new Workspace(
      { id: newRunId(), name: "one", project: path, stateDir, env, notify, ...options },
      placement,
    );
    onTestFinished(async () => {
      await workspace.close();
    });
    notices.push(...(await workspace.start(box.startInside)));
    const agent = (script: string) => sh(script, workspace.inside);
    async function call(script: string) {
      await workspace.flush();
      const output = agent(script);
      await workspace.flush();
      return output;
    }
    async function end() {
      await workspace.finish();
      notices.push(...(await workspace.close()));
      return notices.join("\n");
    }
    return { workspace, notices, agent, call, end };
  }

  /** A whole run of one script. Gives what it printed, and what the user was told. */
  async function run(script: string, options = {}) {
    const { call, end } = await open(options);
    const output = await call(script);
    return { output, told: await end() };
  }

  const cli = sandboxAt(stateDir, { cwd: path });
  const json = async (...args: string[]) => JSON.parse((await cli([...args, "--json"])).stdout);
  return { top, path, stateDir, home, env, box, sh, open, run, cli, json };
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
