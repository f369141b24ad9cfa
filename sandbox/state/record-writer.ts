import { debugLog } from "../../common/debug.ts";
import { messageOf } from "../../common/errors.ts";
import { LogWriter } from "../../common/segmented-log.ts";
import type { StateFolder } from "../../common/state-folder.ts";
import type { LogLine } from "../../guard/audit/entry.ts";
import { auditLogLayout } from "../../guard/audit/log.ts";
import { type Activity, addEvent, noActivity } from "./activity.ts";
import { eventLogLayout, formatEvent, type RunEvent, type RunEventBody } from "./events.ts";
import {
  createRecord,
  dropRecord,
  type RunFacts,
  type SandboxRecord,
  saveSandboxRecord,
} from "./record.ts";

const debug = debugLog("record");

/** The record is saved this often, so that a reader has few events left to count. */
const EVENTS_PER_SAVE = 1000;

/**
 * Stores all that is kept about one run: its record, its events, and its lines in the audit log.
 * Only the constructor throws, because a full disk must not end a run.
 */
export class RecordWriter {
  readonly record: SandboxRecord & { activity: Activity };
  readonly folder: string;
  /** Some lines could not be written to the audit log. */
  isAuditIncomplete = false;
  readonly #state: StateFolder;
  readonly #listener: (event: RunEvent) => void;
  readonly #events: LogWriter;
  readonly #audit: LogWriter;
  #unsavedEvents = 0;
  #isClosed = false;

  constructor(state: StateFolder, facts: RunFacts, listener: (event: RunEvent) => void) {
    this.record = { ...createRecord(state, facts), activity: noActivity() };
    this.folder = state.run(facts);
    this.#state = state;
    this.#listener = listener;
    this.#events = new LogWriter(eventLogLayout(this.folder));
    this.#audit = new LogWriter(auditLogLayout(state.audit));
  }

  /** Adds an event to the run's stream. */
  emit(body: RunEventBody): void {
    if (this.#isClosed) return;
    const event = { ...body, time: new Date().toISOString() };
    addEvent(this.record, event);
    try {
      this.#events.append(formatEvent(event));
    } catch (error) {
      debug.dropped("store an event")(error);
    }
    if (++this.#unsavedEvents >= EVENTS_PER_SAVE) this.update({});
    this.#listener(event);
    this.#copyToAuditLog(event);
  }

  /** Tells the user something. */
  readonly notify = (message: string): void => this.emit({ type: "notice", message });

  update(changes: Partial<SandboxRecord>): void {
    if (this.#isClosed) return;
    Object.assign(this.record, changes, { eventsCounted: this.#events.position() });
    this.#unsavedEvents = 0;
    try {
      saveSandboxRecord(this.#state, this.record);
    } catch (error) {
      debug.dropped("save the record")(error);
    }
  }

  /** Ends the stream. With `forget`, as for an agent that never started, no record is left. */
  close(exitCode: number, { forget }: { forget: boolean }): void {
    this.emit({ type: "end", exitCode });
    this.update({ state: "stopped", ended: new Date().toISOString(), exitCode });
    this.#isClosed = true;
    this.#events.close();
    this.#audit.close();
    if (forget) dropRecord(this.#state, this.record);
  }

  #copyToAuditLog(event: RunEvent): void {
    if (event.type !== "call" && event.type !== "result" && event.type !== "incident") return;
    const { type, time, ...judgement } = event;
    const { id: run, name: sandbox, harness } = this.record;
    const line: LogLine = { version: 1, time, sandbox, run, harness, event: type, ...judgement };
    try {
      this.#audit.append(`${JSON.stringify(line)}\n`);
    } catch (error) {
      if (this.isAuditIncomplete) return;
      this.isAuditIncomplete = true;
      this.notify(`sandbox: the audit log cannot be written: ${messageOf(error)}`);
    }
  }
}
