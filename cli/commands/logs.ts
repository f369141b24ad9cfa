import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import { SandboxError } from "../../common/errors.ts";
import { locatePaths } from "../../common/paths.ts";
import { LogReader } from "../../common/segmented-log.ts";
import type { StateFolder } from "../../common/state-folder.ts";
import { type OutputName, outputLogLayout } from "../../sandbox/state/output-log.ts";
import { readRecord, type SandboxRecord } from "../../sandbox/state/record.ts";
import { selectSandbox } from "../../sandbox/state/select.ts";
import { notify } from "../output.ts";
import { transcribe } from "../sandboxes/transcript.ts";

const MAY_WRITE_MORE = ["starting", "running", "stopping"];

export function define(command: Command): void {
  command
    .argument("[name]", "default: this folder's sandbox")
    .option("-f, --follow", "keep printing until the agent ends")
    .action(printLogs);
}

async function printLogs(name: string | undefined, { follow = false }): Promise<void> {
  const { state } = locatePaths();
  const record = selectSandbox(state, name);
  if (!record.background) {
    const problem = `${record.name} has no logs: its output went to the terminal that started it.`;
    throw new SandboxError(problem, {
      fix: `Runs with --detach or --keep have them. For its tool calls: sandbox alerts --all --sandbox ${record.name}`,
    });
  }
  const printers = [logPrinter(state, record, "stdout"), logPrinter(state, record, "stderr")];
  for (;;) {
    // Look at the state first, so that the last read comes after the last write.
    const goesOn = follow && MAY_WRITE_MORE.includes(readRecord(state, record)?.state ?? "");
    for (const printNew of printers) await printNew();
    if (!goesOn) return;
    await sleep(100);
  }
}

/**
 * Gives a function that prints what is new in one log. A headless agent's output reaches a pipe
 * byte for byte. A terminal gets text that cannot drive it.
 */
function logPrinter(
  state: StateFolder,
  record: SandboxRecord,
  name: OutputName,
): () => Promise<void> {
  const reader = new LogReader(outputLogLayout(state.run(record), name));
  const decoder = new TextDecoder();
  const stream = process[name];
  const needsText = stream.isTTY || record.terminal;
  return async () => {
    const bytes = Buffer.concat([...reader.chunks()]);
    if (reader.skipped) notify(`sandbox: older lines of ${name} were dropped to bound the log.`);
    reader.skipped = false;
    if (bytes.length === 0) return;
    const output = needsText ? transcribe(decoder.decode(bytes, { stream: true })) : bytes;
    if (!stream.write(output)) await once(stream, "drain");
  };
}
