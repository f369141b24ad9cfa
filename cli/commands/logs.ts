import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import { SandboxError } from "../../common/errors.ts";
import { locatePaths } from "../../common/paths.ts";
import type { StateFolder } from "../../common/state-folder.ts";
import { type LogName, LogReader } from "../../sandbox/state/output-log.ts";
import { folderOf, readRecord, type SandboxRecord } from "../../sandbox/state/record.ts";
import { selectSandbox } from "../../sandbox/state/select.ts";
import { notify } from "../output.ts";
import { transcribe } from "../sandboxes/transcript.ts";

export function define(command: Command): void {
  command
    .argument("[name]", "default: this folder's sandbox")
    .option("-f, --follow", "keep printing until the agent ends")
    .action(async (name: string | undefined, flags: { follow?: boolean }) => {
      const { state } = locatePaths();
      const record = selectSandbox(state, name);
      if (!record.background) {
        throw new SandboxError(
          `${record.name} has no logs: its output went to the terminal that started it.`,
          {
            fix: `Runs with --detach or --keep have them. For its tool calls: sandbox alerts --all --sandbox ${record.name}`,
          },
        );
      }
      const printers = (["stdout", "stderr"] as const).map((log) => printer(state, record, log));
      for (;;) {
        // Looked at first, so that the last read comes after the last write.
        const goesOn =
          flags.follow &&
          ["starting", "running", "stopping"].includes(readRecord(state, record)?.state ?? "");
        for (const printNew of printers) await printNew();
        if (!goesOn) return;
        await sleep(100);
      }
    });
}

/** A headless agent's output reaches a pipe byte for byte. A terminal gets text that cannot drive it. */
function printer(state: StateFolder, record: SandboxRecord, log: LogName): () => Promise<void> {
  const reader = new LogReader(folderOf(state, record), log);
  const decoder = new TextDecoder();
  const stream = process[log];
  const asText = (bytes: Buffer): string => transcribe(decoder.decode(bytes, { stream: true }));
  return async () => {
    const bytes = reader.read();
    if (reader.skipped) notify(`sandbox: older lines of ${log} were dropped to bound the log.`);
    reader.skipped = false;
    if (bytes.length > 0 && !stream.write(stream.isTTY || record.terminal ? asText(bytes) : bytes))
      await once(stream, "drain");
  };
}
