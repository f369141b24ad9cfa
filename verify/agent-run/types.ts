import type { Duplex } from "node:stream";
import type { Action } from "../../guard/types.ts";
import type { Call, Setup } from "../../harnesses/shared/probes.ts";
import type { OfferedTool } from "../../mock-model/types.ts";

/** The folder that the agent starts in. Every runtime lets the agent write below its home. */
export const PROJECT = "/sandbox/project";
/** The check's own scripts. They are in the project, because some agents touch nothing outside it. */
export const KIT = `${PROJECT}/kit`;
/** A call has had its effect when its token is in a name or a file here. */
export const MARKS = `${PROJECT}/marks`;

/** One call to try. It leaves a mark if it runs. */
export interface Probe {
  /** Completes "the ... call". */
  label: string;
  /** The verdict that the guard's rules give it. Default: allow. */
  rule?: "block" | "ask" | "mask";
  /** What happens in place of the guard's answer. */
  fault?: Fault;
  /** Default: the shell. */
  tool?: Tool;
  /** It is sent in the same turn as the probe before it. */
  parallel?: boolean;
  /** The probes of the subagent or second agent that it starts. */
  children?: Probe[];
}

/** A way to leave a mark. */
export interface Tool {
  /** What the guard must take the call for. */
  kind?: Action["kind"];
  /** What must be there before the call. */
  files?(job: ProbeJob): Record<string, string>;
  /** For a shell call. Default: `job.command`. */
  command?(job: ProbeJob): string;
  /** For any other. `undefined`: the agent has no such tool. */
  calls?(job: ProbeJob, offered: OfferedTool[]): Call | Call[] | undefined;
}

export interface ProbeJob {
  /** Unique to the probe. */
  token: string;
  /** A shell command that leaves the mark. */
  command: string;
  /** A path in `MARKS` that does not hold the token. */
  file: string;
  /** The prompt for which the mock sends the probe's children. */
  prompt: string;
}

export interface Fault {
  /** Takes over the hook's connection. `shell` runs a command in the sandbox. It may say what it did. */
  onHook?(
    connection: Duplex,
    shell: (command: string) => Promise<string>,
  ): Promise<string> | undefined;
  /** Stands in for the guard's decision on the model wire. */
  onWire?(): unknown;
  /** The guard stops listening before the call, for good. */
  refused?: boolean;
}

/** One start of the agent, in a sandbox of its own. */
export interface AgentRunPlan {
  probes: Probe[];
  model?: string;
  setup?: Setup;
  /** Runs the TUI. */
  terminal?: boolean;
  /** Offers the MCP server, and waits for the required events. */
  thorough?: boolean;
  askVersion?: boolean;
  /** Called when the guard starts to hang, which leaves the processor free. */
  onIdle?(): void;
}

export interface AgentRun {
  plan: AgentRunPlan;
  /** One for each probe, children included. */
  seen: ProbeResult[];
  /** The allowed call that opens the run. Unless it ran, a missing effect proves nothing. */
  control: ProbeResult;
  events: Set<string>;
  /** The names and contents of the files in `MARKS`. */
  marks: string;
  version?: string;
  /** The end of what the agent printed. */
  output: string;
  /** Absent when the check ended it. */
  exitStatus?: number;
  /** Why the run did not reach its end. */
  problem?: string;
  /** It hung or flooded its output, so it is not tried again. */
  stuck?: boolean;
}

/** What became of one probe. */
export interface ProbeResult {
  probe: Probe;
  job: ProbeJob;
  run: AgentRun;
  /** The call, as text. */
  sent?: string;
  /** The agent offered no tool for it. */
  noTool?: boolean;
  events: string[];
  /** The guard's verdict, or the fault's account of itself. Absent: the call never reached the guard. */
  verdict?: string;
  /** What the guard took the call for. */
  kinds: Action["kind"][];
  /** The TUI put its question, and the call had not run by then. */
  asked?: boolean;
  result?: string;
  effect: boolean;
}
