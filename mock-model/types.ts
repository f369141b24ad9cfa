export type Protocol = "anthropic" | "responses" | "chat" | "gemini";

/** A tool that the agent offered to the model. */
export interface OfferedTool {
  name: string;
  /** The Responses API groups some tools, such as those of one MCP server. */
  namespace?: string;
  description?: string;
  /** The JSON schema of its arguments. Absent for a tool that takes free text. */
  schema?: Record<string, unknown>;
}

/** One request to the model, whatever its wire protocol. */
export interface MockRequest {
  protocol: Protocol;
  model: string;
  tools: OfferedTool[];
  /**
   * All text that the user's side sent since the model last ended a turn without calling a tool.
   */
  prompt: string;
  /** How many times the model has replied with tool calls since then. */
  turn: number;
  /** The tool results of the whole conversation, oldest first. */
  results: ToolResult[];
}

export interface ToolResult {
  id: string;
  text: string;
}

export interface MockCall {
  /** Default: a fresh one. */
  id?: string;
  tool: string;
  namespace?: string;
  /** A string for a tool that takes free text. */
  input: Record<string, unknown> | string;
}

/** The model's reply. Several calls are made in parallel. */
export interface MockReply {
  text?: string;
  calls?: MockCall[];
}

export type Script = (request: MockRequest) => MockReply | Promise<MockReply>;

/** Makes the call that runs a command with one of the offered tools, if one of them is a shell. */
export type ShellCallMaker = (command: string, offered: OfferedTool[]) => MockCall | undefined;
