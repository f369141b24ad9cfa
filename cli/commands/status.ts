import type { Command } from "commander";
import { formatSize } from "../../common/size.ts";
import type { StateFolder } from "../../common/state-folder.ts";
import { oneLine } from "../../common/text.ts";
import { loadContext } from "../../config/context.ts";
import type { LogLine } from "../../guard/audit/entry.ts";
import { AuditReader } from "../../guard/audit/read.ts";
import { withControl } from "../../sandbox/control/client.ts";
import { sweep } from "../../sandbox/state/clean-up.ts";
import {
  type Activity,
  activitySchema,
  isUp,
  type SandboxRecord,
} from "../../sandbox/state/record.ts";
import { selectSandbox } from "../../sandbox/state/select.ts";
import { formatTable, notify, print, printJson } from "../output.ts";
import { ago, describeState, summarise } from "../sandboxes/describe.ts";

const SHOWN_CALLS = 10;

export function define(command: Command): void {
  command
    .argument("[name]", "default: this folder's sandbox")
    .option("--json", "print JSON")
    .action(async (name: string | undefined, flags: { json?: boolean }) => {
      const context = loadContext();
      const { state } = context.paths;
      (await sweep(context)).forEach(notify);
      const record = selectSandbox(state, name);
      const activity =
        record.activity ?? (isUp(record) ? await askActivity(state, record) : undefined);
      const blockedCalls = activity?.blocked === 0 ? [] : lastBlocked(state, record);
      const { pid, network, limits, notices } = record;
      if (flags.json)
        printJson({
          ...summarise(record),
          pid,
          network,
          limits,
          ...activity,
          blockedCalls,
          notices,
        });
      else print(describe(record, activity, blockedCalls));
    });
}

function askActivity(state: StateFolder, record: SandboxRecord): Promise<Activity | undefined> {
  return withControl(state, record, ({ call }) => call("/activity"), 5000).then(
    activitySchema.parse,
    () => undefined,
  );
}

type BlockedCall = Pick<LogLine, "time" | "tool" | "rule" | "call">;

function lastBlocked(state: StateFolder, { name, started }: SandboxRecord): BlockedCall[] {
  let found: LogLine[] = [];
  for (const lines of new AuditReader(state.audit).batches(false)) {
    const own = lines.filter(
      ({ sandbox, time, verdict }) => sandbox === name && time >= started && verdict === "block",
    );
    found = [...found, ...own].slice(-SHOWN_CALLS);
  }
  return found.map(({ time, tool, rule, call }) => ({ time, tool, rule, call }));
}

function describe(
  record: SandboxRecord,
  activity: Activity | undefined,
  blocked: BlockedCall[],
): string {
  const { cpus, memoryBytes, pids } = record.limits;
  const processes =
    record.runtime === "openshell" ? "the gateway's limit on processes" : `${pids} processes`;
  const events = Object.entries(activity?.hookEvents ?? {}).map(
    ([event, count]) => `${oneLine(event)} ${count}`,
  );
  const last = activity?.lastCall ? `; the last ${ago(activity.lastCall)}` : "";
  const sections: Record<string, string[]> = {
    Name: [record.name],
    State: [`${describeState(record)}, started ${ago(record.started)}`],
    Agent: [`${record.harness} ${record.harnessVersion} on ${record.runtime}`],
    Tier: [record.tier ?? "none"],
    Project: [record.project],
    Limits: [[...(cpus ? [`${cpus} CPUs`] : []), formatSize(memoryBytes), processes].join(", ")],
    "Hook events": [activity ? events.join(", ") || "none" : "unknown"],
    "Tool calls": [
      activity
        ? `${activity.calls} judged, ${activity.blocked} blocked, ${activity.flagged} flagged${last}`
        : "unknown",
    ],
    Blocked: blocked.map(
      ({ time, rule, tool, call }) => `${ago(time)}, ${rule ?? tool}: ${oneLine(call ?? "", 80)}`,
    ),
    Network: [record.network],
    Refused: (activity?.refusedHosts ?? []).map(
      ({ host, port, count, command }) =>
        `${host}:${port} (${count}x)${command && isUp(record) ? `: ${command}` : ""}`,
    ),
    Notices:
      record.state === "died"
        ? [
            `Its host process was killed, or had no disk space left. See its work with: sandbox diff ${record.name}`,
          ]
        : record.notices,
  };
  return formatTable(
    Object.entries(sections).flatMap(([title, lines]) =>
      lines.map((line, at) => [at === 0 ? title : "", line]),
    ),
  );
}
