import { SandboxError } from "../common/errors.ts";
import { oneLine } from "../common/text.ts";
import type { Action, Decision, Guard, ToolCall } from "../guard/types.ts";
import type { HookEvent, Tools } from "../harnesses/types.ts";
import { decide } from "./gate/decide.ts";
import { HookWatch } from "./gate/hook-watch.ts";
import { OpenCalls } from "./gate/open-calls.ts";
import { folderOf } from "./gate/shell-fields.ts";
import { findStandIn, standIn } from "./gate/stand-in.ts";
import type { Judge, ResultSlot, WireCall } from "./protocols/protocol.ts";

export interface WireGateOptions {
  guard: Guard;
  tools: Tools;
  /** The names of the approved MCP servers, in order. */
  mcpServers?: string[];
  /** The folder that the agent starts in. */
  cwd: string;
  /** `judge`: the agent has no hooks, so every call is decided here. `second-line`: its hooks decide what passes. */
  role: "judge" | "second-line";
  /** Ends the run. Called at most once. */
  stop(error: SandboxError): void;
  /** How long the guard may take. Default: 10 s. */
  judgeTimeoutMs?: number;
}

/** Decides the tool calls on one run's model wire. */
export interface WireGate {
  /** Takes each hook event. For the stand-in of a call that is already denied and recorded, it gives that decision. */
  hookSaw(event: HookEvent): Decision | undefined;
  /** Takes the results in a request, and gives the judge for its reply. Throws once the run has been stopped. */
  begin(results: readonly ResultSlot[]): Judge;
  /** Records a reply that was refused because its calls could not be read. */
  unreadable(problem: string): void;
}

const MALFORMED = "Not run: the call's arguments were cut off or malformed. Make the call again.";

export function createWireGate(options: WireGateOptions): WireGate {
  const { guard, cwd, role, stop, judgeTimeoutMs = 10_000 } = options;
  const open = new OpenCalls();
  const watch = new HookWatch(open, cwd);
  /** Those of the stand-ins that a hook may still report. One is soon answered, so only the latest few are kept. */
  let reasons: string[] = [];
  let stopped: SandboxError | undefined;

  function deny(wire: WireCall, actions: Action[], reason: string): WireCall {
    reasons = [...reasons.slice(-63), reason];
    return standIn(wire, actions, reason);
  }

  async function release(wire: WireCall, earlierResults: number): Promise<WireCall> {
    if (stopped) throw stopped;
    const actions = wire.actions ?? describe(options, wire);
    // The agent rejects arguments of the wrong shape, or else its hook sees them. Broken JSON it might repair.
    if (!actions && role === "second-line")
      return wire.input === undefined ? deny(wire, [], MALFORMED) : wire;
    if (!actions) {
      guard.report({ id: "wire.unreadable", verdict: "block", detail: MALFORMED, tool: wire.tool });
      return deny(wire, [], MALFORMED);
    }
    const call: ToolCall = { ...wire, cwd: folderOf(wire, actions, watch.cwd), actions };
    const preview =
      role === "second-line" && (await decide(guard, "preview", call, judgeTimeoutMs));
    // What the hook will see, the hook records. Only a hook can put a question to the user.
    const leftToHook = preview && (preview.verdict === "allow" || preview.verdict === "ask");
    const decision: Decision = leftToHook
      ? { verdict: "allow" }
      : await decide(guard, "judge", call, judgeTimeoutMs);
    if (decision.verdict === "block" || decision.verdict === "ask")
      return deny(wire, actions, decision.reason);
    const released = decision.verdict === "mask" ? { ...wire, input: decision.input } : wire;
    open.add({ ...call, ...released }, earlierResults);
    return released;
  }

  function raiseAlarm(call: ToolCall): void {
    const detail = `a call of ${oneLine(call.tool, 60)} ran, and no hook reported it`;
    guard.report({
      id: "hook.silent",
      verdict: "block",
      detail: `${detail}: ${JSON.stringify(call.input)}`,
      tool: call.tool,
    });
    stopped = new SandboxError(
      `the run was stopped because the agent's hooks fell silent: ${detail}`,
      {
        fix: "See what it did with `sandbox diff` and `sandbox alerts`, then check the image with `sandbox image verify`.",
      },
    );
    stop(stopped);
  }

  return {
    hookSaw(event) {
      watch.saw(event);
      if (event.stage !== "before") return undefined;
      const index = findStandIn(event.call.input, reasons);
      const [reason] = index < 0 ? [] : reasons.splice(index, 1);
      return reason === undefined ? undefined : { verdict: "block", reason };
    },
    begin(results) {
      const answered = open.close(results);
      if (role === "judge") for (const [{ call }, { text }] of answered) guard.observe(call, text);
      const unreported = role === "second-line" && !stopped && watch.findUnreported(answered);
      if (unreported) raiseAlarm(unreported);
      if (stopped) throw stopped;
      return once((wire) => release(wire, results.length));
    },
    unreadable(problem) {
      if (!stopped) guard.report({ id: "wire.unreadable", verdict: "alert", detail: problem });
    },
  };
}

function describe(
  { tools, mcpServers }: WireGateOptions,
  { tool, input }: WireCall,
): Action[] | undefined {
  try {
    return tool && input !== undefined ? tools.describe(tool, input, mcpServers) : undefined;
  } catch {
    return undefined;
  }
}

/** A reply may show one call twice. It is decided and recorded once. */
function once(judge: Judge): Judge {
  const replacements = new Map<string, WireCall | undefined>();
  return async (call) => {
    if (!call.id) return judge(call);
    const key = JSON.stringify(call);
    if (!replacements.has(key)) {
      const released = await judge(call);
      replacements.set(key, released === call ? undefined : released);
    }
    return replacements.get(key) ?? call;
  };
}
