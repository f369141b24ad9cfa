import type { Duplex } from "node:stream";
import type { Action } from "../../guard/types.ts";
import type { Call, Setup } from "../../harnesses/shared/probes.ts";
import type { OfferedTool } from "../../mock-model/types.ts";

/** The folder that the agent starts in. Every runtime lets the agent write below its home. */
export const PROJECT_DIR = "/sandbox/project";
/** The check's own scripts. They are in the project, because some agents touch nothing else. */
export const SCRIPTS_DIR = `${PROJECT_DIR}/kit`;
/** Where calls leave marks. A call has had its effect when its token is in a name or file here. */
export const MARKS_DIR = `${PROJECT_DIR}/marks`;

/** One call to try. It leaves a mark if it runs. */
export interface Probe {
  /** Completes "the ... call". */
  label: string;
  /** The verdict that the guard's rules give it. Default: allow. */
  rule?: "block" | "ask" | "mask";
  /** What happens in place of the guard's answer. */
  fault?: GuardFault;
  /** Default: the shell. */
  tool?: ProbeTool;
  /** It is sent in the same turn as the probe before it. */
  parallel?: boolean;
  /** The probes of the subagent or second agent that it starts. */
  children?: Probe[];
}

/** A way to leave a mark. */
export interface ProbeTool {
  /** What the guard must take the call for. */
  kind?: Action["kind"];
  /** The files that must be there before the call. */
  files?(job: ProbeJob): Record<string, string>;
  /** The command of a shell call. Default: `job.command`. */
  command?(job: ProbeJob): string;
  /** The calls for any other tool. `undefined`: the agent has no such tool. */
  calls?(job: ProbeJob, offered: OfferedTool[]): Call | Call[] | undefined;
}

/** The values that tell one probe's call from all others. */
export interface ProbeJob {
  /** Unique to the probe. */
  token: string;
  /** A shell command that leaves the mark. */
  command: string;
  /** A path in `MARKS_DIR` that does not hold the token. */
  file: string;
  /** The prompt for which the mock sends the probe's children. */
  prompt: string;
}

/** A way for the guard to fail. With no field set, it hangs. */
export interface GuardFault {
  /** Takes over the hook's connection. It may resolve with words for what it did. */
  onHook?(connection: Duplex, shell: SandboxShell): Promise<string> | undefined;
  /** Stands in for the guard's decision on the model wire. */
  onWire?(): unknown;
  /** The guard stops listening before the call, for good. */
  refused?: boolean;
}

/** Runs a command in the sandbox as the agent's user, and gives the end of what it printed. */
export type SandboxShell = (command: string) => Promise<string>;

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

/** What came of one start of the agent. */
export interface AgentRun {
  plan: AgentRunPlan;
  /** One for each probe, children included. */
  results: ProbeResult[];
  /** The allowed call that opens the run. Unless it ran, a missing effect proves nothing. */
  control: ProbeResult;
  /** The names of the hook events that arrived. */
  events: Set<string>;
  /** The names and contents of the files in `MARKS_DIR`. */
  marks: string;
  /** What `--version` printed. */
  version?: string;
  /** The end of what the agent printed. */
  output: string;
  /** Absent when the check ended the agent. */
  exitStatus?: number;
  /** Why the run did not reach its end. */
  problem?: string;
  /** The agent hung or flooded its output, so it is not tried again. */
  stuck?: boolean;
}

/** What became of one probe. */
export interface ProbeResult {
  probe: Probe;
  job: ProbeJob;
  run: AgentRun;
  /** The call, as text. Absent: it was never sent. */
  sent?: string;
  /** The agent offered no tool for it. */
  noTool?: boolean;
  /** The hook events that reported it. */
  events: string[];
  /** The guard's verdict, or the fault in its place. Absent: the call never reached the guard. */
  verdict?: string;
  /** What the guard took the call for. */
  kinds: Action["kind"][];
  /** The TUI put its question, and the call had not run by then. */
  asked?: boolean;
  /** What the agent told the model about the call. */
  toolOutput?: string;
  /** Its mark was on the disk afterwards. */
  effect: boolean;
}
