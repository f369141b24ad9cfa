import { appendFileSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { debugLog } from "../../common/debug.ts";
import { readTextIfPresent } from "../../common/files.ts";
import { projectFolder } from "../state/folders.ts";
import { type Git, joinInput } from "./run.ts";

const debug = debugLog("git");

/** Tells the user's commits in a repository from those that came out of any sandbox. */
export class Authorship {
  readonly #git: Git;
  readonly #file: string;

  constructor(git: Git, stateDir: string) {
    this.#git = git;
    this.#file = join(projectFolder(stateDir, git.repo.commonDir), "agent-commits.v1");
  }

  /** Notes as the agent's every commit that `tips` have and no ref has yet. */
  async noteAgentCommits(tips: readonly string[]): Promise<void> {
    if (tips.length === 0) return;
    const input = joinInput(tips, "\n");
    const commits = await this.#git.run(["rev-list", "--stdin", "--not", "--all"], { input });
    if (commits.length === 0) return;
    mkdirSync(dirname(this.#file), { recursive: true, mode: 0o700 });
    appendFileSync(this.#file, commits);
  }

  /** Whether one of the user's own commits put this content at this path. */
  async hasUserCommitted(path: string, blob: string): Promise<boolean> {
    const options = ["--all", "--full-history", "--root", "--format=%H", "--raw", "--no-abbrev"];
    const lines = await this.#git
      .lines(["log", ...options, "--no-renames", "--no-ext-diff", "--", path])
      .catch(debug.dropped(`read the history of ${path}`));
    const agents = readTextIfPresent(this.#file) ?? "";
    let commit = "";
    for (const line of lines ?? []) {
      if (/^[0-9a-f]+$/.test(line)) commit = line;
      else if (line.split(" ")[3] === blob && !agents.includes(commit)) return true;
    }
    return false;
  }
}
