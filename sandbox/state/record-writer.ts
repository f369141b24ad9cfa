import { randomBytes } from "node:crypto";
import { totalmem } from "node:os";
import type { Context } from "../../config/context.ts";
import type { Limits } from "../../runtime/types.ts";
import type { Admission } from "../run/prepare.ts";
import { claimName, dropRecord, folderOf, type SandboxRecord, saveRecord } from "./record.ts";

/** The host process's hold on its sandbox's record. */
export interface Ledger {
  record: Readonly<SandboxRecord>;
  folder: string;
  limits: Limits;
  /** Never throws: a full disk must not end a run. */
  update(changes: Partial<SandboxRecord>): void;
  /** Keeps a line for whoever sees the agent end. */
  note(line: string): void;
  /** For a sandbox that never started. */
  drop(): void;
}

const MAX_NOTICES = 50;

export function openLedger({ paths: { state }, config }: Context, admission: Admission): Ledger {
  const { target, backend, evidence, project, job, options, flags } = admission;
  const { cpus = config.run.cpus, memory = config.run.memory, pids = config.run.pids } = options;
  const limits = {
    cpus,
    pids,
    memoryBytes: memory ?? Math.floor(totalmem() * 0.75),
    memoryIsDefault: !memory,
  };
  const stem = target.harness.name
    .slice(0, 12)
    .replace(/[^a-z\d]+/g, "-")
    .replace(/-$/, "");
  const record = claimName(state, {
    name: options.name ?? `${stem}-${randomBytes(3).toString("hex")}`,
    harness: target.harness.name,
    harnessVersion: target.version,
    runtime: backend.name,
    tier: evidence?.tier ?? null,
    project,
    background: Boolean(options.detach || options.keep),
    keep: Boolean(options.keep),
    terminal: job.terminal !== undefined,
    flags,
    network: options.network ?? config.network.mode,
    limits,
  });
  return {
    record,
    folder: folderOf(state, record),
    limits,
    update(changes) {
      try {
        saveRecord(state, Object.assign(record, changes));
      } catch {
        // Other commands see the last state that was written.
      }
    },
    note(line) {
      record.notices = [...record.notices, line].slice(-MAX_NOTICES);
    },
    drop: () => dropRecord(state, record),
  };
}
