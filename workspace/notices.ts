// What a run says about its files when it starts and when it ends.
import { dirname } from "node:path";
import { oneLine } from "../common/text.ts";
import { nameOf } from "./fs/names.ts";
import { inspect } from "./fs/paths.ts";
import { type HeldFile, placeOf, type Work } from "./history/journal.ts";
import { nameIn } from "./history/operation.ts";
import type { RunRecord } from "./history/records.ts";
import type { Synchroniser } from "./sync/synchroniser.ts";

const LISTED = 5;

/** The files that say which packages a project has, and the folder that those are installed in. */
const PACKAGE_LISTS: readonly [RegExp, string[]][] = [
  [
    /^(package-lock\.json|npm-shrinkwrap\.json|yarn\.lock|pnpm-lock\.yaml|bun\.lockb?)$/,
    ["node_modules"],
  ],
  [/^(uv\.lock|poetry\.lock|pdm\.lock|Pipfile\.lock|requirements.*\.txt)$/, [".venv", "venv"]],
];

export function startNotices(project: string, syncs: readonly Synchroniser[]): string[] {
  const names = (note: "hidden" | "redacted"): string[] =>
    syncs.flatMap(({ root, wayIn }) =>
      wayIn.secretPaths(note).map((path) => nameIn(project, root, path)),
    );
  const [hidden, redacted] = [names("hidden"), names("redacted")];
  const notices: string[] = [];
  if (hidden.length > 0)
    notices.push(`Hidden from the agent: ${listOf(hidden)}. To show one: --unmask PATH`);
  if (redacted.length > 0) notices.push(`Shown without their secrets: ${listOf(redacted)}`);
  if (syncs.some(({ repos }) => repos.all().some(({ record }) => record.signs))) {
    notices.push("Commits and tags made in the sandbox are not signed, since your key stays out.");
  }
  return notices;
}

export function endNotices({ name, project, copy }: RunRecord, work: Work): string[] {
  const names = (kind: HeldFile["kind"]): string[] =>
    work.held
      .filter((line) => line.kind === kind && !line.path.endsWith("/"))
      .map((line) => {
        const path = nameIn(project, line.root, line.path);
        return kind === "failed" || kind === "refused" ? `${path} (${line.reason})` : path;
      });
  const apply = `See it: sandbox diff ${name}. Bring it out: sandbox apply ${name}`;
  const notices: string[] = [];
  const add = (kind: HeldFile["kind"], say: (list: string) => string): void => {
    const found = [...new Set(names(kind))];
    if (found.length > 0) notices.push(say(listOf(found)));
  };
  add("refused", (list) => `Left in the sandbox: ${list}`);
  if (copy)
    return [
      ...notices,
      `The work is in a copy. See it: sandbox diff ${name}. Merge it: sandbox apply ${name}`,
    ];

  add(
    "review",
    (list) => `Held, since it could run on this machine or holds a secret: ${list}. ${apply}`,
  );
  add(
    "failed",
    (list) => `Could not be written: ${list}. Once that is mended: sandbox apply ${name}`,
  );
  add(
    "conflict",
    (list) =>
      `You and the agent both changed ${list}. Yours stayed. See the agent's: sandbox diff ${name}. Take it: sandbox apply ${name} --force`,
  );
  const reason = work.held.find(({ kind }) => kind === "waiting")?.reason;
  if (reason) add("waiting", (list) => `Held, since ${reason}: ${list}. ${apply}`);
  else if (work.heldGit.length > 0)
    notices.push(`Some of the agent's work in git has not come out. ${apply}`);
  const stale = stalePackageFolders(work).map((folder) =>
    nameIn(project, dirname(folder), nameOf(folder)),
  );
  if (stale.length > 0)
    notices.push(
      `The agent changed which packages are needed. Install them again in: ${listOf(stale)}`,
    );
  return notices;
}

/** Leaves out the middle of each very long path, so that the reason after it is still shown. */
export function withShortPaths(text: string): string {
  return text.replace(/\S{200,}/g, (path) => `${path.slice(0, 100)}…${path.slice(-60)}`);
}

function stalePackageFolders({ changes }: Work): string[] {
  const folders = changes.flatMap((line) => {
    if (line.type !== "file") return [];
    const installed = PACKAGE_LISTS.find(([pattern]) => pattern.test(nameOf(line.path)))?.[1] ?? [];
    const places = installed.map((name) => `${dirname(placeOf(line))}/${name}`);
    return places.find((place) => inspect(place)) ?? places.slice(0, 1);
  });
  return [...new Set(folders)];
}

function listOf(names: readonly string[]): string {
  const more = names.length > LISTED ? ` and ${names.length - LISTED} more` : "";
  return (
    names
      .slice(0, LISTED)
      .map((name) => oneLine(withShortPaths(name), 400))
      .join(", ") + more
  );
}
