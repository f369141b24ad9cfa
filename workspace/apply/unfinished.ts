import { relative } from "node:path";
import { SandboxError } from "../../common/errors.ts";
import type { Repo } from "../git/layout.ts";
import type { Change } from "../snapshot/compare.ts";

/** In a git folder: what says that an operation has stopped half-way, and its name. */
const MARKERS: Record<string, string> = {
  MERGE_HEAD: "merge",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
  "rebase-merge": "rebase",
  "rebase-apply": "rebase",
};
const COMPANIONS = [
  "MERGE_MSG",
  "MERGE_MODE",
  "MERGE_AUTOSTASH",
  "AUTO_MERGE",
  "REBASE_HEAD",
  "sequencer",
];

/** Such a copy has conflict markers in its files, and steps that git on the host must not be handed. */
export function refuseUnfinished(repo: Repo, changes: readonly Change[], name: string): void {
  const operation = changes.map((change) => change.to && operationOf(repo, change)).find(Boolean);
  if (!operation) return;
  throw new SandboxError(
    `Nothing was applied: ${name} left a ${operation} unfinished in ${repo.workTree}`,
    {
      fix: `See its files: sandbox diff ${name}\n  Take them as they are: sandbox apply ${name} --force`,
    },
  );
}

/** Where the agent ended an operation that the user had begun: the deletions that end it in the project too. */
export function endedOperation(repo: Repo, changes: readonly Change[]): Change[] {
  const marks = changes.filter((change) => operationOf(repo, change));
  if (marks.length === 0 || marks.some(({ to }) => to)) return [];
  return changes.filter(
    (change) => !change.to && (marks.includes(change) || COMPANIONS.includes(topOf(repo, change))),
  );
}

function operationOf(repo: Repo, change: Change): string | undefined {
  const top = topOf(repo, change);
  return Object.hasOwn(MARKERS, top) ? MARKERS[top] : undefined;
}

function topOf({ gitDir }: Repo, { path }: Change): string {
  return path.startsWith(gitDir) ? (relative(gitDir, path).split("/")[0] ?? "") : "";
}
