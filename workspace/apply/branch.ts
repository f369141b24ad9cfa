import { relative } from "node:path";
import { debugLog } from "../../common/debug.ts";
import { messageOf } from "../../common/errors.ts";
import { foldersBetween, native } from "../fs/paths.ts";
import type { Repo } from "../git/layout.ts";
import { openGit, PATIENCE_MS } from "../git/run.ts";
import { isSecretPath } from "../layout/secrets.ts";
import type { Change } from "../snapshot/compare.ts";
import { contentOf } from "../snapshot/format.ts";
import type { Store } from "../snapshot/store.ts";
import type { RunRecord } from "../state/records.ts";
import { type Sides, spareBranch } from "./merge-refs.ts";
import { ask, type Quarantine } from "./quarantine.ts";

const debug = debugLog("workspace");

const DRAFT = "refs/heads/draft";

/** Puts the agent's commits, and one more for what it left uncommitted, on a new branch. `base` is its copy. Gives the name. */
export async function leaveBranch(
  store: Store,
  run: RunRecord,
  { repo, held, sides }: { repo: Repo; held: Quarantine; sides: Sides },
  changes: readonly Change[],
  base: string,
): Promise<string> {
  const project = await openGit(repo);
  const nested = new Set(
    changes.filter(({ path }) => /\/\.git$/i.test(path)).map(({ path }) => path.slice(0, -5)),
  );
  for (const { workTree } of run.repos) nested.add(workTree);
  const files = changes
    .filter(({ from, to }) =>
      [from, to].some((entry) => entry?.kind === "file" || entry?.kind === "link"),
    )
    .filter(
      ({ path }) =>
        foldersBetween("/", path).findLast((folder) => nested.has(folder)) === repo.workTree,
    )
    .map((change) => ({
      ...change,
      name: Buffer.from(native(relative(repo.workTree, change.path))).toString("latin1"),
    }));
  const names = Buffer.from(files.map(({ name }) => `./${name}\0`).join(""), "latin1");
  const ignored = new Set<string>();
  // The agent may have added rules of its own. The command fails when nothing is ignored.
  for (const git of [
    project,
    await openGit({ ...repo, workTree: base + repo.workTree }, PATIENCE_MS),
  ]) {
    const answer = await git(["check-ignore", "-z", "--stdin"], names).catch((error: unknown) => {
      // Git also fails when it ignores none of them.
      debug(`No file counts as ignored: ${messageOf(error)}`);
      return Buffer.alloc(0);
    });
    for (const name of answer.toString("latin1").split("\0")) ignored.add(name);
  }
  const parent = sides.theirs.ids.get("HEAD");
  const isSecret = ({ path, to }: Change): boolean =>
    to?.kind === "file" &&
    isSecretPath(`/${relative(repo.workTree, path)}`, () => contentOf(store, to).toString());

  function* commands(): Generator<string | Buffer> {
    const message = `Add what ${run.name} left uncommitted\n`;
    // The run's own time, so that a second attempt makes the same commit.
    yield `commit ${DRAFT}\ncommitter sandbox <sandbox@localhost> ${Math.floor(run.started / 1000)} +0000\n`;
    yield `data ${Buffer.byteLength(message)}\n${message}${parent ? `from ${parent}\n` : ""}`;
    for (const { name, to } of files.filter(
      (file) => !ignored.has(`./${file.name}`) && !isSecret(file),
    )) {
      const quoted = `"${name.replace(/[^\w./-]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`)}"`;
      if (to?.kind === "file" || to?.kind === "link") {
        const fileMode = to.mode & 0o100 ? 755 : 644;
        yield `M ${to.kind === "link" ? 120000 : fileMode} inline ${quoted}\ndata ${to.size}\n`;
        yield contentOf(store, to);
      } else yield `D ${quoted}\n`;
    }
  }

  await held.git(["fast-import", "--quiet"], commands());
  const treeOf = (commit: string): Promise<string> =>
    ask(held.git, "rev-parse", `${commit}^{tree}`);
  const tip =
    parent && (await treeOf(parent)) === (await treeOf(DRAFT))
      ? parent
      : await ask(held.git, "rev-parse", DRAFT);
  await held.admit([tip]);
  const branch = spareBranch(run.name, tip, sides.ours.ids);
  await project(["update-ref", "-m", `sandbox apply ${run.name}`, branch, tip]);
  return branch.slice("refs/heads/".length);
}
