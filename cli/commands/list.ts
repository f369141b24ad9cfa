import type { Command } from "commander";
import { loadContext } from "../../config/context.ts";
import { strandedSandboxes } from "../../sandbox/backends/openshell/reclaim.ts";
import { cleanUpDeadRuns } from "../../sandbox/state/clean-up.ts";
import { currentRecords } from "../../sandbox/state/select.ts";
import { formatTable, notify, print, printJson } from "../output.ts";
import { describeState, listingOf, timeAgo } from "../sandboxes/describe.ts";

export function define(command: Command): void {
  command
    .option("-a, --all", "foreground runs that have ended, too")
    .option("-q, --quiet", "print names only")
    .option("--json", "print JSON")
    .action(async (flags: { all?: boolean; quiet?: boolean; json?: boolean }) => {
      const context = loadContext();
      const { state } = context.paths;
      // Shell completion asks for names, and must be quick.
      if (!flags.quiet) (await cleanUpDeadRuns(context, true)).forEach(notify);
      const stranded = new Set(strandedSandboxes(state).map(({ name }) => name));
      const records = currentRecords(state)
        .filter(
          ({ name, state, background }) =>
            flags.all || background || state !== "stopped" || stranded.has(name),
        )
        .map((record) => (stranded.has(record.name) ? { ...record, state: "stranded" } : record));
      if (flags.json) return printJson(records.map(listingOf));
      if (flags.quiet) return records.map(({ name }) => name).forEach(print);
      if (records.length === 0) return print("There are no sandboxes.");
      const rows = records.map((record) => {
        const { name, harness, runtime, tier, started, project } = record;
        return [
          name,
          harness,
          runtime,
          describeState(record),
          tier ?? "-",
          timeAgo(started),
          project,
        ];
      });
      print(
        formatTable([
          ["NAME", "HARNESS", "RUNTIME", "STATE", "TIER", "STARTED", "PROJECT"],
          ...rows,
        ]),
      );
    });
}
