import type { Command } from "commander";
import { formatSize } from "../../common/size.ts";
import { oneLine } from "../../common/text.ts";
import { loadContext } from "../../config/context.ts";
import type { Activity } from "../../sandbox/state/activity.ts";
import { cleanUpDeadRuns } from "../../sandbox/state/clean-up.ts";
import { isUp } from "../../sandbox/state/record.ts";
import { selectSandbox } from "../../sandbox/state/select.ts";
import { readStatus, type SandboxStatus } from "../../sandbox/state/status.ts";
import { formatTable, notify, print, printJson } from "../output.ts";
import { describeState, listingOf, timeAgo } from "../sandboxes/describe.ts";

export function define(command: Command): void {
  command
    .argument("[name]", "default: this folder's sandbox")
    .option("--json", "print JSON")
    .action(showStatus);
}

async function showStatus(name: string | undefined, { json = false }): Promise<void> {
  const context = loadContext();
  const { state } = context.paths;
  (await cleanUpDeadRuns(context)).forEach(notify);
  const status = readStatus(state, selectSandbox(state, name));
  if (!json) return print(formatStatus(status));
  const { id, pid, network, limits, activity, blockedCalls, notices, crash } = status;
  const details = { id, pid, network, limits, ...activity, blockedCalls, notices, crash };
  printJson({ ...listingOf(status), ...details });
}

function formatStatus(status: SandboxStatus): string {
  const { activity } = status;
  const sections: Record<string, string[]> = {
    Name: [status.name],
    State: [`${describeState(status)}, started ${timeAgo(status.started)}`],
    Agent: [`${status.harness} ${status.harnessVersion} on ${status.runtime}`],
    Tier: [status.tier ?? "none"],
    Project: [status.project],
    Limits: [describeLimits(status)],
    "Hook events": [activity ? describeHookEvents(activity) : "unknown"],
    "Tool calls": [activity ? describeCalls(activity) : "unknown"],
    Blocked: status.blockedCalls.map(
      ({ time, rule, tool, call = "" }) =>
        `${timeAgo(time)}, ${rule ?? tool}: ${oneLine(call, 80)}`,
    ),
    Network: [status.network],
    Refused: describeRefusals(status),
    Notices: [...status.notices, ...describeDeath(status)],
    Crash: status.crash,
  };
  const rows = Object.entries(sections).flatMap(([title, lines]) =>
    lines.map((line, index) => [index === 0 ? title : "", line]),
  );
  return formatTable(rows);
}

function describeLimits({ limits, runtime }: SandboxStatus): string {
  const parts = [formatSize(limits.memoryBytes)];
  if (limits.cpus) parts.unshift(`${limits.cpus} CPUs`);
  const processes = {
    docker: `${limits.pids} processes`,
    openshell: "the gateway's limit on processes",
  };
  return [...parts, processes[runtime]].join(", ");
}

function describeHookEvents({ hookEvents }: Activity): string {
  const counts = Object.entries(hookEvents).map(([name, count]) => `${oneLine(name)} ${count}`);
  return counts.join(", ") || "none";
}

function describeCalls({ calls, blocked, flagged, lastCall }: Activity): string {
  const counts = `${calls} judged, ${blocked} blocked, ${flagged} flagged`;
  return lastCall ? `${counts}; the last ${timeAgo(lastCall)}` : counts;
}

function describeRefusals(status: SandboxStatus): string[] {
  return (status.activity?.refusedHosts ?? []).map(({ host, port, count, command }) => {
    const refusal = `${host}:${port} (${count}x)`;
    return command && isUp(status) ? `${refusal}: ${command}` : refusal;
  });
}

function describeDeath({ state, name, crash }: SandboxStatus): string[] {
  if (state !== "died") return [];
  const cause = crash.length > 0 ? "crashed" : "was killed, or had no disk space left";
  return [`Its host process ${cause}. See its work with: sandbox diff ${name}`];
}
