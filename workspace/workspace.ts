import { mkdirSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { debugLog } from "../common/debug.ts";
import { messageOf, usageError } from "../common/errors.ts";
import { oneLine } from "../common/text.ts";
import type { Mount } from "../runtime/types.ts";
import { realPath } from "./fs/paths.ts";
import { repoAt } from "./git/layout.ts";
import { Journal, type JournalLine } from "./history/journal.ts";
import { newRecord, type RunRecord, recordFolder, saveRecord } from "./history/records.ts";
import { dropRun, endRecord, holdsUnappliedWork } from "./history/retention.ts";
import { type Layout, type LayoutOptions, planLayout, type SharedFolder } from "./layout/plan.ts";
import { endNotices, startNotices, withShortPaths } from "./notices.ts";
import { launcherFor, type StartInside, volumesOf } from "./placement.ts";
import {
  type Checkout,
  type CheckoutUse,
  historyFolder,
  removeCheckout,
  takeCheckout,
} from "./state/checkouts.ts";
import { Disconnected } from "./sync/connection.ts";
import { Synchroniser } from "./sync/synchroniser.ts";

const debug = debugLog("workspace");

export interface WorkspaceOptions extends LayoutOptions {
  /** The run's id and name. */
  id: string;
  name: string;
  /** Nothing comes out until `apply`. */
  copy?: boolean;
  /** `false`: keep no old versions once the run has ended, so there is no `diff` or `undo`. */
  snapshot?: boolean;
  /** Says something to the user while the agent works. */
  notify?(line: string): void;
  /** Sees each change of the agent's that has come out or was held. */
  onLine?(line: JournalLine): void;
}

/** How a backend provides checkouts. */
export interface Placement {
  backend: { name: string; identity: string };
  /** They are in volumes, which outlast a sandbox. Otherwise they are on the sandbox's own disk. */
  isKept: boolean;
  /** Where a folder that belongs at `target` is in the sandbox. */
  insideOf(target: string, projectTop: string): string;
}

/** The ids of the image's own user, who stands in for root. */
const PLAIN_USER = { uid: 1000, gid: 1000 };
const MOST_NOTICES = 50;
const MOST_AGENT_NOTES = 10;

/**
 * The files of one run: a private checkout of each shared folder, and the record of what crosses.
 */
export class Workspace {
  /** The project's real path, and its path in the sandbox. */
  readonly path: string;
  readonly inside: string;
  /** Whom the agent runs as. */
  readonly user: { uid: number; gid: number };
  readonly mounts: Mount[];
  /** Its files outlast the sandbox. */
  readonly isKept: boolean;
  readonly #options: WorkspaceOptions;
  readonly #record?: RunRecord;
  readonly #parts: { checkout: Checkout; sync: Synchroniser }[] = [];
  readonly #said = new Set<string>();
  #agentNotes: string[] = [];
  #call?: string;
  #hasStarted = false;
  #finished?: Promise<void>;
  #closed?: Promise<string[]>;

  /**
   * Checks the folders and takes their checkouts. The sandbox can start as soon as this returns.
   */
  constructor(options: WorkspaceOptions, placement: Placement) {
    const { id, name, stateDir, copy, direct } = options;
    if (copy && direct) throw usageError("--copy and --direct exclude each other.");
    // Before the plan, in case it lies in the project.
    mkdirSync(stateDir, { recursive: true, mode: 0o700 });
    const layout = planLayout(options);
    const top = layout.checkouts[0]?.target ?? layout.project;
    this.#options = options;
    this.path = layout.project;
    this.isKept = placement.isKept;
    this.inside = direct ? layout.project : placement.insideOf(layout.project, top);
    this.user = chooseUser(layout.project, direct);
    if (!direct) {
      this.#record = newRecord({ id, name, kind: "run", project: layout.project, copy });
      saveRecord(stateDir, this.#record);
      const journal = new Journal(recordFolder(stateDir, this.#record));
      for (const folder of layout.checkouts) this.#open(folder, layout, placement, journal);
    }
    const binds = layout.binds.map((root): Mount => ({ type: "bind", ...root }));
    const volumes = volumesOf(this.#parts.map(({ checkout }) => checkout));
    this.mounts = [...volumes, ...binds].sort((a, b) => a.target.length - b.target.length);
  }

  /**
   * Brings the checkouts up to date in a sandbox that has started. Returns what to tell the user.
   */
  async start(startInside: StartInside, imageId?: string): Promise<string[]> {
    const starts = this.#parts.map(({ checkout, sync }) => {
      checkout.record.imageId = imageId;
      return sync.start(launcherFor(checkout, startInside));
    });
    await Promise.all(starts);
    this.#hasStarted = true;
    return startNotices(
      this.path,
      this.#parts.map(({ sync }) => sync),
    );
  }

  /** Whether any folder but the project has a checkout. */
  get hasOtherCheckouts(): boolean {
    return this.#parts.length > 1;
  }

  /** From now on, the agent's changes are put down to this tool call. */
  beginCall(id: string | undefined): void {
    this.#call = id;
  }

  /** Resolves once all that the agent has written has come out or is held. It never rejects. */
  async flush(): Promise<void> {
    if (this.#finished) return;
    const call = this.#call;
    await Promise.all(
      this.#parts.map(({ sync }) => sync.flush().catch((error) => this.#report(error))),
    );
    if (this.#call === call) this.#call = undefined;
  }

  /** What the agent should hear about its changes since the last time, if anything. */
  takeAgentNote(): string | undefined {
    const notes = this.#agentNotes;
    this.#agentNotes = [];
    return notes.length > 0 ? notes.join("\n") : undefined;
  }

  /** Fetches the last changes. Call it before the sandbox is removed. It never rejects. */
  finish(): Promise<void> {
    this.#finished ??= Promise.all(
      this.#parts.map(({ sync }) => sync.finish().catch((error) => this.#report(error))),
    ).then(() => undefined);
    return this.#finished;
  }

  /**
   * Finishes by another way into the sandbox, if the usual one has broken. Throws if that fails.
   */
  async finishThrough(startInside: StartInside): Promise<void> {
    for (const { checkout, sync } of this.#parts) {
      sync.resume(launcherFor(checkout, startInside));
      await sync.finish();
    }
  }

  /**
   * Gives up the checkouts, and returns what to tell the user. One that was not finished stays
   * open.
   */
  close(): Promise<string[]> {
    this.#closed ??= this.#close();
    return this.#closed;
  }

  #open(folder: SharedFolder, layout: Layout, placement: Placement, journal: Journal): void {
    const { id, name, env, stateDir, copy, unmask = [] } = this.#options;
    const { source: root, target, scope, mountPoints, readOnly } = folder;
    const top = layout.checkouts[0]?.target ?? target;
    const history = historyFolder(
      realPath(stateDir),
      repoAt(root)?.commonDir ?? root,
      this.user.uid,
    );
    const place = {
      root,
      inside: placement.insideOf(target, top),
      scope,
      mountPoints,
      backend: placement.backend,
      user: this.user,
      history,
      historyInside: placement.insideOf(`/var/tmp/git-history/${basename(dirname(history))}`, top),
      isKept: placement.isKept,
    };
    const writableMode = copy ? "copy" : "live";
    const use: CheckoutUse = {
      id,
      name,
      project: layout.project,
      mode: readOnly ? "read-only" : writableMode,
      unmask: [...unmask],
      excluded: [...layout.excluded, ...mountPoints.map((path) => join(root, path))],
      trusted: layout.trusted,
    };
    const checkout = takeCheckout(realPath(stateDir), place, use);
    const sync = new Synchroniser(checkout, use, {
      stateDir,
      env,
      journal,
      currentCall: () => this.#call,
      notify: (text, to) => this.#say(text, to),
      onLine: (line) => this.#options.onLine?.(line),
    });
    this.#parts.push({ checkout, sync });
  }

  #say(text: string, to: "user" | "agent" | "both" = "user"): void {
    const line = oneLine(withShortPaths(text), 600);
    if (this.#said.has(line)) return;
    this.#said.add(line);
    if (to !== "user" && this.#agentNotes.length < MOST_AGENT_NOTES) this.#agentNotes.push(line);
    if (to !== "agent" && this.#said.size <= MOST_NOTICES) this.#options.notify?.(line);
  }

  #report(error: unknown): void {
    // A sandbox that has gone is reported by the run, and its checkout is recovered.
    if (error instanceof Disconnected) debug.dropped("reach the checkout")(error);
    else this.#say(`Some changes have not crossed: ${messageOf(error)}`);
  }

  async #close(): Promise<string[]> {
    const { stateDir, snapshot } = this.#options;
    await Promise.all(this.#parts.map(({ sync }) => sync.close()));
    const isWhole = this.#parts.every(({ checkout }) => !checkout.record.isOpen);
    for (const { checkout } of this.#parts) {
      if (checkout.record.place.isKept || checkout.record.isOpen) checkout.release();
      else removeCheckout(checkout);
    }
    const record = this.#record;
    if (!record) return [];
    const notices =
      isWhole && this.#hasStarted
        ? endNotices(record, new Journal(recordFolder(stateDir, record)).read())
        : [];
    try {
      await endRecord(stateDir, record);
      const isUnwanted = snapshot === false || !this.#hasStarted;
      if (isUnwanted && !(await holdsUnappliedWork(stateDir, record)))
        await dropRun(stateDir, record);
    } catch (error) {
      // A full disk must cost neither the notices nor the agent's exit status.
      notices.push(`Could not update ${stateDir}: ${messageOf(error)}`);
    }
    return notices;
  }
}

/** The caller, or under root the project's owner. Only a direct mount can make that root. */
function chooseUser(project: string, direct = false): { uid: number; gid: number } {
  const caller = { uid: process.getuid?.() ?? 0, gid: process.getgid?.() ?? 0 };
  const { uid, gid } = caller.uid === 0 ? statSync(project) : caller;
  return uid === 0 && !direct ? PLAIN_USER : { uid, gid };
}
