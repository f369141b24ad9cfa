import type { ListedSandbox } from "../../sandbox/state/status.ts";

/** What `list --json` says of a sandbox. */
export function listingOf(record: ListedSandbox): object {
  const { name, harness, harnessVersion, runtime, state, tier, project, started, ended, exitCode } =
    record;
  return {
    name,
    harness,
    version: harnessVersion,
    runtime,
    state,
    tier,
    project,
    started,
    ended,
    exitCode,
  };
}

export function describeState({ state, exitCode }: ListedSandbox): string {
  return exitCode === undefined ? state : `${state} (${exitCode})`;
}

/** Such as "5 min ago". */
export function timeAgo(time: string, now: number = Date.now()): string {
  const seconds = Math.max(0, (now - Date.parse(time)) / 1000);
  const units = [
    ["d", 86_400],
    ["h", 3600],
    ["min", 60],
  ] as const;
  const [unit, size] = units.find(([, length]) => seconds >= length) ?? ["s", 1];
  return `${Math.floor(seconds / size)} ${unit} ago`;
}
