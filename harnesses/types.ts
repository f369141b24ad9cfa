import type { Env } from "../common/paths.ts";
import type { Action, Decision, ToolCall } from "../guard/types.ts";
import type { Protocol } from "../mock-model/types.ts";
import type { Personal } from "./shared/personal.ts";
import type { Probes } from "./shared/probes.ts";
import type { Recipe } from "./shared/recipe.ts";

/** `managed`: no known user or project setting, flag or variable switches the hooks off. */
export type Tier = "managed" | "user";

/** All that the rest of the program knows about one agent. */
export interface Harness {
  name: string;
  title: string;
  aliases?: string[];
  /** The default version. */
  pin: string;
  recipe: Recipe;
  /** Its launcher in the image, which prints the version for `--version`. */
  command: string;
  launch(options: LaunchOptions): Launch;
  /** The user's arguments that continue a conversation. Absent where no hook reports its id. */
  resumeArgs?(sessionId: string): string[];
  /**
   * The model services that it can use. The first for which the host has a key or an address is
   * taken.
   */
  providers: Provider[];
  tools: Tools;
  /** The user's instructions and skills. */
  personal?: Personal;
  /**
   * Hosts that its TUI asks at each start, with no setting to stop it. The first refusal of one is
   * not announced.
   */
  tuiFetches?: string[];
  /** Absent for the proxy family, whose calls are judged on the model wire alone. */
  hooks?: Hooks;
  /** Absent only for `shell`, which has no agent to check. */
  probes?: Probes;
}

/** A harness at one exact version. */
export interface Target {
  harness: Harness;
  version: string;
}

export interface LaunchOptions {
  version: string;
  /** The folder that it starts in. */
  project: string;
  /** No terminal: take the prompt from `prompt`, stdin or both, and exit when done. */
  headless: boolean;
  prompt?: string;
  /** Keep the agent's own permission prompts. */
  safe: boolean;
  model?: string;
  /** Absent when the harness has none. */
  provider?: Provider;
  /** The user's variables, with the values of the provider's `settings` among them. */
  settings?: Record<string, string>;
  /** The user's own arguments for the agent. */
  args: string[];
  /** The stdio MCP servers that the user approved, by name (letters, digits, `_` and `-`). */
  mcpServers?: Record<string, McpServer>;
}

export interface McpServer {
  command: string;
  args: string[];
  env: Record<string, string>;
}

export interface Launch {
  args: string[];
  env: Record<string, string>;
}

/** A model service, and how the host finds its address and key. */
export interface Provider {
  name: string;
  protocol: Protocol;
  /** The host's variable that names another address. */
  baseUrlVariable: string;
  /** Absent where every account has an address of its own. */
  defaultBaseUrl?: string;
  /**
   * For a service whose address depends on a region or an account. Takes the place of
   * `defaultBaseUrl`.
   */
  locate?(env: Env): string | undefined;
  /** The host's variable that chooses this service. Without it, its key or address is ignored. */
  switchVariable?: string;
  /**
   * The host's variables that hold no secret and that the agent needs too, such as a model's name.
   */
  settings?: (string | RegExp)[];
  /** The host's variables that add headers to each request. Their values stay on the host. */
  headerVariables?: HeaderVariable[];
  /** Pages on the service's host that the agent must read, beside its model's endpoints. */
  accountPages?: AccountPage[];
  /** Whether the host's variables leave this service a candidate. Default: always. */
  isUsable?(env: Env): boolean;
  /** What the agent puts before each path, and the base URL already ends in, such as `/v1`. */
  pathPrefix: string;
  /** The host's variables that may hold the key, in order of preference. */
  credentials: Credential[];
}

export interface Credential {
  variable: string;
  /** `authorization` sends it as a bearer token. */
  header: string;
  /** Whether it comes before the others, whatever its place in the list. */
  isPreferred?(env: Env): boolean;
}

export type HeaderVariable =
  /** The variable holds this header's value. */
  | { variable: string; header: string }
  /** The variable holds a list of `Name: value`. */
  | { variable: string; separator: RegExp };

export interface AccountPage {
  /** From the root of the host, the same inside and upstream. Only GET is carried. */
  path: string;
  /** Changes the reply's text on its way to the agent. */
  rewrite?(text: string): string;
}

export interface Tools {
  /**
   * What a call does. It serves hook payloads and the model wire, so it knows the tool's names on
   * both.
   * `mcpServers` are the names of the approved servers, in order.
   */
  describe(tool: string, input: unknown, mcpServers?: string[]): Action[];
  /** For an agent with a tool that takes a script, which calls its other tools. */
  script?: ScriptTool;
}

/** How sure it is that a call got as far as running, which is after its hook. */
export type ExecutionEvidence = "ran" | "likely" | "none";

export interface ScriptTool {
  /** Whether a script names a tool that fires the hook. */
  callsHookedTool(script: string): boolean;
  /** What a script's result shows of whether it got to that call. */
  evidenceOfExecution(script: string, result: string): ExecutionEvidence;
}

export interface Hooks {
  /** The file in the image that registers the hooks. */
  configFile: string;
  /** The tier that the harness claims. The check measures it. */
  tier: Tier;
  /** The events that one headless turn with a tool call must send. */
  requiredEvents: string[];
  /**
   * Reads a payload. `event` is the hook client's argument. Throws on a payload that it cannot
   * read.
   */
  parse(event: string, payload: unknown): HookEvent;
  /** Puts a decision on a tool call in the agent's words. */
  reply(decision: Decision): HookReply;
}

/** A call as a hook reports it, before `Tools.describe`. */
export type ReportedCall = Omit<ToolCall, "actions" | "cwd"> & { cwd?: string };

export type HookEvent = HookStage & {
  /** The agent's id for the main conversation, where the payload has one. It is one plain word. */
  sessionId?: string;
};

type HookStage =
  | { stage: "before"; call: ReportedCall }
  | { stage: "after"; call: ReportedCall; result: unknown }
  /** `reply` is for an agent that wants more than silence. */
  | { stage: "other"; reply?: HookReply };

/** What the hook process prints, and how it exits. */
export interface HookReply {
  stdout?: string;
  stderr?: string;
  exitCode: number;
}
