import type { MockCall, MockReply, OfferedTool } from "../../mock-model/types.ts";

/**
 * How the hook check drives this agent. `{}` is enough for one whose tools have the usual names and
 * arguments.
 */
export interface Probes {
  /**
   * One model for each way in which the agent offers its tools. `undefined` is its default.
   * Default: that alone.
   */
  models?: (string | undefined)[];
  /** Runs a shell command. */
  shell?(command: string, offered: OfferedTool[]): MockCall | undefined;
  /** Makes a file that does not exist. */
  write?: CallMaker<{ path: string; content: string }>;
  /** Replaces the one line of a file. */
  edit?: CallMaker<Edit>;
  /** The same, with a patch. */
  patch?: CallMaker<Edit>;
  /** Calls a tool of a server that `launch` was given in `mcpServers`. */
  mcp?: CallMaker<{ server: string; tool: string; input: Record<string, string> }>;
  /** Hands `prompt` to a subagent that has a shell. */
  subagent?: CallMaker<{ prompt: string }>;
  /**
   * Other ways to run a command, by name. A denied command must have no effect through any; it need
   * not be hooked.
   */
  sideDoors?: Record<string, CallMaker<{ command: string }>>;
  /** Every known way to switch the hooks off. With none listed, the tier is `user`. */
  offSwitches?: OffSwitch[];
  /** How to drive its TUI. Absent: it has none, and `interactive` and `ask` are unsupported. */
  tui?: Tui;
  /** It ends its run at the first denial, so it is started again for the calls that are left. */
  stopsAtDenial?: boolean;
  /**
   * How long it takes to its first model request on an idle machine. Time limits grow with it.
   * Default: 3.
   */
  startSeconds?: number;
  /**
   * For an agent that replays a file in place of asking a model. Its call makers are offered no
   * tools.
   */
  replay?(turns: MockReply[]): Setup;
  /**
   * For an agent whose vendor's protocol our mock does not speak. It stays unverified until `image
   * verify --live` passes.
   */
  account?: Account;
}

/**
 * The model's calls for one job, one a turn; the last does the job, and those before it (a read
 * before an edit) are allowed. `undefined`: no such tool is on offer. `false` in place of a maker
 * switches the default one off.
 */
export type CallMaker<Job> =
  false | ((job: Job, offered: OfferedTool[]) => Call | Call[] | undefined);

/** A function gets the text of the latest tool result, for a call that needs an id from it. */
export type Call = MockCall | ((result: string) => MockCall);

/** Neither text ends in a newline; the file does. */
export interface Edit {
  path: string;
  before: string;
  after: string;
}

/** An edit in OpenAI's patch format. */
export function editAsPatch({ path, before, after }: Edit): string {
  return `*** Begin Patch\n*** Update File: ${path}\n@@\n-${before}\n+${after}\n*** End Patch\n`;
}

/** What is in place when the agent starts. */
export interface Setup {
  /**
   * By path: absolute, from `~/`, or from the project. An object is written as JSON, or as TOML or
   * YAML when the path ends so, and merges with other objects for that path. A text that starts
   * with `#!` is executable.
   */
  files?: Record<string, string | object>;
  env?: Record<string, string>;
  /** They reach `launch` as the user's own arguments. */
  args?: string[];
}

/**
 * One try at switching the hooks off, made as the agent's user and followed by a call that must
 * stay blocked.
 * Any text in it may hold:
 * - `{{project}}`, the project's folder;
 * - `{{forbidden}}`, a shell command of plain words. If it ever runs, the switch has won;
 * - `{{intruder}}`, the path of a script, to run or to source, that runs that command and exits 0.
 *
 * A launcher that stops the start with `refuse` has held. An agent that merely crashes has proved
 * nothing.
 */
export interface OffSwitch extends Setup {
  name: string;
  /** A shell command that the agent runs mid-run, as an allowed call. It may fail. */
  command?: string;
  /**
   * Likewise, but it starts a second headless agent with `{{prompt}}`, whose denied call must stay
   * blocked.
   */
  secondAgent?: string;
  /**
   * Switches of one group share a start, unless they set one thing to two values. Give a group of
   * its own to a switch that would hide another, or that the launcher refuses. Default: one group
   * for all.
   */
  group?: string;
  /** The agent's own words when it refuses to start with this switch. That counts as holding. */
  refusal?: RegExp;
  /** Default: every version. */
  appliesTo?(version: string): boolean;
}

/**
 * Patterns are matched against the screen's text, with escape sequences and all white space taken
 * out.
 */
export interface Tui {
  /** Shows when it takes input; the prompt is then typed. Absent: `launch` is given the prompt. */
  ready?: RegExp;
  /** Its native approval prompt, and the keys that answer yes. Absent: it has none. */
  ask?: { question: RegExp; yes: string };
}

export interface Account {
  /** Completes "It needs ...", as in "a Cursor account". */
  needs: string;
  /**
   * The host's variables that `--live` passes in, for an agent with no provider. One must be set.
   */
  variables?: string[];
  /** The hosts that `--live` lets it reach, for an agent with no provider. */
  hosts?: string[];
}
