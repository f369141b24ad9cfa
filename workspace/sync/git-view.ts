import { readBlobs } from "../git/objects.ts";
import { rawDiff } from "../git/read-state.ts";
import type { Git } from "../git/run.ts";
import type { GitSettings } from "../git/settings.ts";
import { type GitState, objectsIn, subjectOf } from "../git/state.ts";
import type { WayIn } from "./way-in.ts";

const BLOBS_AT_ONCE = 200;

/** Makes from the state of a user's repository the one that the agent may have. */
export class GitView {
  readonly #folder: string;
  readonly #wayIn: WayIn;
  /** Whether each staged version or stash that was looked at holds a secret. */
  readonly #verdicts = new Map<string, boolean>();

  constructor(folder: string, wayIn: WayIn) {
    this.#folder = folder;
    this.#wayIn = wayIn;
  }

  /** The secret files of this repository, by their path in it. */
  hiddenPaths(): string[] {
    const own = this.#wayIn.secretPaths().filter((path) => path.startsWith(this.#folder));
    return own.map((path) => path.slice(this.#folder.length));
  }

  isHidden(path: string): boolean {
    return this.#wayIn.noteOn(this.#folder + path) !== undefined;
  }

  /** What `base` has is inside already, and is not judged again. */
  async of(git: Git, actual: GitState, settings: GitSettings, base: GitState): Promise<GitState> {
    const view = { ...actual, ...settings.state };
    const fresh = Object.entries(actual).filter(([key, value]) => base[key] !== value);
    await this.#judge(git, fresh);
    for (const [key, value] of fresh) if (this.#verdicts.get(`${key}\0${value}`)) delete view[key];

    // Git inside is to neither add a file without its secrets, nor take a hidden one for deleted.
    const hidden = this.hiddenPaths();
    const patterns = hidden.map(
      (path) => `/${path.replace(/[\\*?[ ]/g, "\\$&").replaceAll("\n", "?")}\n`,
    );
    const excludes = Buffer.from(patterns.join("")).toString("latin1");
    view["file:info/exclude"] = `${view["file:info/exclude"] ?? ""}\n${excludes}`;
    view.skipped = [...hidden, ...(await filteredPaths(git, settings.missingFilters))].join("\0");
    return view;
  }

  async #judge(git: Git, entries: readonly [string, string][]): Promise<void> {
    const blobs: { subject: string; path: string; id: string }[] = [];
    for (const [key, value] of entries) {
      const subject = `${key}\0${value}`;
      if (this.#verdicts.has(subject)) continue;
      const [path, stash] = [subjectOf("index", key), subjectOf("stash", key)];
      if (path !== undefined)
        blobs.push(...objectsIn([[key, value]]).map((id) => ({ subject, path, id })));
      if (stash)
        blobs.push(...(await blobsInStash(git, stash)).map((one) => ({ subject, ...one })));
    }
    const verdicts = new Map<string, boolean>();
    for (let at = 0; at < blobs.length; at += BLOBS_AT_ONCE) {
      const batch = blobs.slice(at, at + BLOBS_AT_ONCE);
      const contents = await readBlobs(
        git,
        batch.map(({ id }) => id),
      );
      for (const { subject, path, id } of batch) {
        const bytes = contents.get(id);
        const isSecret =
          bytes !== undefined && this.#wayIn.isSecretBlob(this.#folder + path, bytes);
        verdicts.set(subject, isSecret || verdicts.get(subject) === true);
      }
    }
    for (const [subject, verdict] of verdicts) this.#verdicts.set(subject, verdict);
  }
}

/** What a stash adds to the commit that it was made on: changed, staged and untracked files. */
async function blobsInStash(git: Git, stash: string): Promise<{ path: string; id: string }[]> {
  const [start = "", staged = stash, untracked] = await git.lines(["rev-parse", `${stash}^@`]);
  const changes = [
    ...(await rawDiff(git, "diff-tree", "-r", start, stash)),
    ...(await rawDiff(git, "diff-tree", "-r", start, staged)),
    ...(untracked
      ? await rawDiff(git, "diff-tree", "-r", "--root", "--no-commit-id", untracked)
      : []),
  ];
  return changes.map(({ path, to }) => ({ path, id: to.split(" ")[1] ?? "" }));
}

/** Without its filter, git inside would commit such a file as it is on disk: decrypted, say. */
function filteredPaths(git: Git, filters: readonly string[]): Promise<string[]> | string[] {
  const specs = filters
    .filter((name) => /^[\w-]+$/.test(name))
    .map((name) => `:(attr:filter=${name})`);
  if (specs.length === 0) return [];
  return git.fields(["ls-files", "-z", "--", ...specs], { env: { GIT_LITERAL_PATHSPECS: "0" } });
}
