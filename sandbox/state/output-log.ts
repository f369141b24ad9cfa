import { join } from "node:path";
import { debugLog } from "../../common/debug.ts";
import { readTextIfPresent } from "../../common/files.ts";
import { redact } from "../../common/redact.ts";
import { type LogLayout, LogWriter } from "../../common/segmented-log.ts";

const debug = debugLog("record");

export type OutputName = "stdout" | "stderr";

/** The end of one of a background agent's output streams: 4 to 8 MiB of raw bytes. */
export function outputLogLayout(folder: string, name: OutputName): LogLayout {
  return {
    folder,
    fileName: (segment) => `${name}.${segment}`,
    firstSegment: 0,
    segmentBytes: 4 * 2 ** 20,
    segments: 2,
  };
}

export type WriteOutput = (name: OutputName, bytes: Uint8Array) => void;

/** Gives a function that keeps output in a run's folder. A full disk costs the log, not the run. */
export function openOutputLogs(folder: string): WriteOutput {
  const writers = {
    stdout: new LogWriter(outputLogLayout(folder, "stdout")),
    stderr: new LogWriter(outputLogLayout(folder, "stderr")),
  };
  return (name, bytes) => {
    try {
      writers[name].append(bytes);
    } catch (error) {
      debug.dropped(`keep ${name}`)(error);
    }
  };
}

/** The stderr of a background host process: its debug log, and what it printed as it crashed. */
export function hostLogPath(folder: string): string {
  return join(folder, "host.log");
}

const CRASH_LINES = 8;

/** What a background host process printed as it crashed. Empty if it was killed. */
export function readCrash(folder: string): string[] {
  const lines = (readTextIfPresent(hostLogPath(folder)) ?? "").split("\n");
  return lines
    .filter((line) => line.trim() !== "" && !/^\S+Z sandbox:/.test(line))
    .slice(0, CRASH_LINES)
    .map((line) => redact(line.slice(0, 300)));
}
