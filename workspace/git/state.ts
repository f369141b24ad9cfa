/**
 * All that crosses of one repository, as a flat map, so that one three-way comparison serves for it.
 *
 * | Key           | Value                                                             |
 * | ------------- | ----------------------------------------------------------------- |
 * | `HEAD`, `refs/…` | An object id, or `ref: NAME`                                   |
 * | `index:PATH`  | Where the index differs from `HEAD`: `MODE ID STAGE`, or several joined by commas. Empty: removed |
 * | `stash:ID`    | Its message. The oldest comes first                               |
 * | `config:NAME` | Its values, joined by NUL                                         |
 * | `file:PATH`   | A file in the git folder, such as a hook, in Latin-1              |
 * | `skipped`     | The paths that git inside is to look away from, joined by NUL     |
 * | `operation`   | The files of an unfinished merge or rebase, as JSON               |
 */
export type GitState = Record<string, string>;

/** One key that differs. A side that is missing does not have the key. */
export interface GitChange {
  key: string;
  from?: string;
  to?: string;
}

export const OBJECT_ID = /^([0-9a-f]{40}|[0-9a-f]{64})$/;
const BAD_REF = /[\p{Cc}\p{Cs} ~^:?*[\\]|\.\.|@\{|\/[./]|\.lock(\/|$)|[./]$/u;

export function compareStates(from: GitState, to: GitState): GitChange[] {
  return [...new Set([...Object.keys(to), ...Object.keys(from)])]
    .filter((key) => from[key] !== to[key])
    .map((key) => ({ key, from: from[key], to: to[key] }));
}

export function withChanges(state: GitState, changes: readonly GitChange[]): GitState {
  const next = { ...state };
  for (const { key, to } of changes) setKey(next, key, to);
  return next;
}

export function setKey(state: GitState, key: string, value: string | undefined): void {
  if (value === undefined) delete state[key];
  else state[key] = value;
}

/** The rest of a key after `kind:`, or `undefined` if the key is of another kind. */
export function subjectOf(kind: string, key: string): string | undefined {
  return key.startsWith(`${kind}:`) ? key.slice(kind.length + 1) : undefined;
}

/** The ref that a value such as `ref: refs/heads/main` names. */
export function symbolicTarget(value: string | undefined): string | undefined {
  return value?.startsWith("ref: ") ? value.slice("ref: ".length) : undefined;
}

/** The commit that is checked out. `undefined` on a branch that has none yet. */
export function headCommit(state: GitState): string | undefined {
  const branch = symbolicTarget(state.HEAD);
  return branch ? state[branch] : state.HEAD;
}

export function isRefKey(key: string): boolean {
  return key === "HEAD" || key.startsWith("refs/");
}

export function isValidRef(name: string): boolean {
  return name.startsWith("refs/") && !BAD_REF.test(name);
}

/** The objects that a repository must have before it can take these keys. */
export function objectsIn(entries: Iterable<readonly [string, string | undefined]>): string[] {
  const ids = new Set<string>();
  for (const [key, value = ""] of entries) {
    if (isRefKey(key)) ids.add(value);
    else if (key.startsWith("stash:")) ids.add(key.slice("stash:".length));
    else if (key === "operation") {
      for (const [id] of value.matchAll(/(?<=")[0-9a-f]{40,64}(?=\\n")/g)) ids.add(id);
    } else if (key.startsWith("index:")) {
      // A submodule's commit is in another repository.
      for (const [, id = ""] of value.matchAll(/\b1[02]0\d{3} (\w+)/g)) ids.add(id);
    }
  }
  return [...ids].filter((id) => OBJECT_ID.test(id));
}

export function objectsInChanges(changes: readonly GitChange[]): string[] {
  return objectsIn(
    changes.flatMap(({ key, to }) => (to === undefined ? [] : [[key, to] as const])),
  );
}
