/** What a tool call does, in words that hold for every agent. A path may be relative to `cwd`. */
export type Action =
  | { kind: "shell"; command: string }
  | { kind: "read"; path: string }
  | { kind: "write"; path: string; content?: string; deletes?: boolean }
  | { kind: "fetch"; url: string }
  | { kind: "mcp"; server: string; tool: string };

export interface ToolCall {
  /** The agent's id for the call, where it gives one. */
  id?: string;
  /** The agent's own name for the tool. */
  tool: string;
  /** The arguments as the agent sent them. */
  input: unknown;
  cwd: string;
  /** Empty for a tool that touches nothing, such as a to-do list. */
  actions: Action[];
  /** The secrets in this call or its result that the model knows only by their placeholders. */
  secrets?: readonly string[];
}

/** What the agent is told to do with a call. */
export type Decision =
  | { verdict: "allow" }
  | { verdict: "block"; reason: string }
  | { verdict: "ask"; reason: string }
  /** Run it with `input` in place of its own arguments. */
  | { verdict: "mask"; reason: string; input: unknown };

/** What this image was measured to do. A verdict that it cannot carry out becomes a block. */
export interface Abilities {
  /** Native approval works, and a person is present. */
  ask: boolean;
  /** Arguments can be rewritten without also approving the call. */
  mask: boolean;
}

/** The guard of one run. Its methods are synchronous, limit their own time, and never throw. */
export interface Guard {
  /** Decides a call and records it. */
  judge(call: ToolCall): Decision;
  /** The decision that `judge` would give, with nothing recorded. */
  preview(call: ToolCall): Decision;
  /** Records the result of a call that ran, and scans it for secrets. */
  observe(call: ToolCall, result: unknown): void;
  /** Records something that is not a rule's verdict, such as a silent hook. */
  report(incident: Incident): void;
}

export interface Incident {
  /** Stands in the log where a rule's id would, such as `hook.unreadable`. */
  id: string;
  verdict: "alert" | "block";
  detail: string;
  tool?: string;
}
