import * as z from "zod";
import { debugLog } from "../common/debug.ts";
import { messageOf, SandboxError } from "../common/errors.ts";
import { REDACTED } from "../common/redact.ts";
import { oneLine } from "../common/text.ts";
import { mapStrings } from "../guard/strings.ts";
import type { Action, Decision, Guard, ToolCall } from "../guard/types.ts";
import { workingFolderOf } from "../harnesses/shared/shell-arguments.ts";
import type { HookEvent, Tools } from "../harnesses/types.ts";
import { HookWatch } from "./gate/hook-watch.ts";
import { hasEffects, OpenCalls } from "./gate/open-calls.ts";
import { ResultNotes } from "./gate/result-notes.ts";
import { findStandIn, standIn } from "./gate/stand-in.ts";
import type { CallJudge, ResultSlot, WireCall } from "./protocols/protocol.ts";
import { SecretVault } from "./secret-vault.ts";

export interface WireGateOptions {
  guard: Guard;
  tools: Tools;
  /** The names of the approved MCP servers, in order. */
  mcpServers?: string[];
  /** The folder that the agent starts in. */
  cwd: string;
  /**
   * `judge`: the agent has no hooks, so every call is decided here.
   * `second-line`: its hooks decide the calls that pass here.
   */
  role: "judge" | "second-line";
  /** Ends the run. Called at most once. */
  stop(error: SandboxError): void;
}

/** Decides the tool calls on one run's model wire. */
export interface WireGate {
  /** The secrets that the model knows only by placeholder. The gate puts them back into calls. */
  readonly secrets: SecretVault;
  /** Whether `noteFor` may have something to say about a result in the next request. */
  hasNotes(): boolean;
  /** What to tell the model in the result of a call that was masked. Call `begin` first. */
  noteFor(result: ResultSlot): string | undefined;
  /**
   * Takes each hook event. For a call that the gate has denied and recorded, it gives that block.
   */
  hookSaw(event: HookEvent): Decision | undefined;
  /** Takes the decision that a hook was given on a call. */
  hookDecided(callId: string | undefined, decision: Decision): void;
  /** Takes a request's results, and gives the judge for its reply. Throws if the run is stopped. */
  begin(results: readonly ResultSlot[]): CallJudge;
  /** Records a reply that was refused because its calls could not be read. */
  unreadable(problem: string): void;
}

const debug = debugLog("gate");

const MALFORMED = "Not run: the call's arguments were cut off or malformed. Make the call again.";
const BAD_PLACEHOLDER =
  "Not run: this call holds a placeholder for a secret that sandbox could not put back. Copy the " +
  "placeholder whole from a result of this run; read the file again if you need to.";
const HOOK_UNCONFIRMED =
  "Not run yet: this call needs the user's approval, and sandbox must first see that the hook " +
  "which asks for it still works. Run the shell command `true`, then make this call on its own.";
/** A stand-in is soon answered, so only this many are remembered for the hook. */
const MAX_STAND_INS = 64;

export function createWireGate(options: WireGateOptions): WireGate {
  const { guard, cwd, role, stop } = options;
  const openCalls = new OpenCalls();
  const hookWatch = new HookWatch(openCalls, cwd, options.tools.script);
  const secrets = new SecretVault();
  const notes = new ResultNotes();
  const standInReasons: string[] = [];
  let stopped: SandboxError | undefined;

  function deny(call: WireCall, actions: Action[], reason: string): WireCall {
    if (standInReasons.push(reason) > MAX_STAND_INS) standInReasons.shift();
    return standIn(call, actions, reason);
  }

  /** Records a call that the gate itself blocks. */
  function block(id: string, { tool }: { tool: string }, reason: string): Decision {
    guard.report({ id, verdict: "block", detail: reason, tool });
    return { verdict: "block", reason };
  }

  /**
   * The call with its secrets put back. A tool that touches nothing, such as a to-do list, a
   * subagent or a web search, keeps the placeholders.
   */
  function restoreSecrets(call: WireCall): WireCall {
    if (!secrets.hasPlaceholder(call.input)) return call;
    return usesItsArguments(call.input, describeCall(options, call)) ? secrets.restore(call) : call;
  }

  function isPlaceholderLeft(input: unknown, actions: Action[] | undefined): boolean {
    return usesItsArguments(input, actions) && secrets.hasPlaceholder(input);
  }

  function decide(call: ToolCall, followsEffect: boolean): Decision {
    if (isPlaceholderLeft(call.input, call.actions)) {
      return block("secrets.placeholder", call, BAD_PLACEHOLDER);
    }
    if (role === "judge") return askGuard(guard, "judge", call);
    // What the hook will see, the hook records. Only a hook can put a question to the user.
    const { verdict } = askGuard(guard, "preview", call);
    if (verdict === "allow") return { verdict };
    if (verdict !== "ask") return askGuard(guard, "judge", call);
    if (hookWatch.isHookAlive && !followsEffect) return { verdict: "allow" };
    return block("hook.unconfirmed", call, HOOK_UNCONFIRMED);
  }

  /** Gives the judge for the calls of one reply. */
  function judgeReply(earlierResults: number): CallJudge {
    // An earlier call of the same reply could switch the hooks off before a later one runs.
    let followsEffect = false;
    return async (written) => {
      if (stopped) throw stopped;
      const restored = restoreSecrets(written);
      const actions = describeCall(options, restored);
      if (!actions) return judgeMalformed(written);
      const call: ToolCall = {
        ...restored,
        cwd: workingFolderOf(restored.input, actions, hookWatch.cwd),
        actions,
        secrets: secrets.secretsIn(restored.input),
      };
      const decision = decide(call, followsEffect);
      debug(`${oneLine(call.tool, 60)}: ${decision.verdict}`);
      if (decision.verdict === "block" || decision.verdict === "ask") {
        return deny(written, actions, decision.reason);
      }
      followsEffect ||= hasEffects(call);
      if (decision.verdict === "allow") {
        openCalls.add(call, earlierResults);
        return restored;
      }
      openCalls.add({ ...call, input: decision.input }, earlierResults).note = decision.reason;
      return { ...restored, input: decision.input };
    };
  }

  function judgeMalformed(call: WireCall): WireCall {
    if (role === "judge") {
      block("wire.unreadable", call, MALFORMED);
      return deny(call, [], MALFORMED);
    }
    // The agent rejects arguments of the wrong shape, or else its hook sees them. It might repair
    // broken JSON, so that never passes.
    return call.input === undefined ? deny(call, [], MALFORMED) : call;
  }

  function stopForSilentHooks({ tool, input, secrets: known = [] }: ToolCall): void {
    const what = `a call of ${oneLine(tool, 60)} ran, and no hook reported it`;
    const shown = mapStrings(input, (text) =>
      known.reduce((rest, secret) => rest.replaceAll(secret, REDACTED), text),
    );
    const detail = `${what}: ${JSON.stringify(shown)}`;
    guard.report({ id: "hook.silent", verdict: "block", detail, tool });
    stopped = new SandboxError(
      `the run was stopped because the agent's hooks fell silent: ${what}`,
      {
        fix: "See what it did with `sandbox diff` and `sandbox alerts`, then check the image with `sandbox image verify`.",
      },
    );
    stop(stopped);
  }

  return {
    secrets,
    hasNotes: () => openCalls.hasNote || !notes.isEmpty,
    noteFor: (result) => notes.find(result),
    hookSaw(event) {
      hookWatch.saw(event);
      if (event.stage !== "before") return undefined;
      const { call } = event;
      const index = findStandIn(call.input, standInReasons);
      if (index >= 0) return { verdict: "block", reason: standInReasons.splice(index, 1).join() };
      // A call that did not come over the wire as one has had no secret put back.
      if (!isPlaceholderLeft(call.input, describeCall(options, call))) return undefined;
      return block("secrets.placeholder", call, BAD_PLACEHOLDER);
    },
    hookDecided(callId, decision) {
      for (const open of openCalls.matching(callId)) {
        if (decision.verdict === "mask") open.note = decision.reason;
        if (decision.verdict === "block" && open.call.id === callId) open.ended = true;
      }
    },
    begin(results) {
      const answered = openCalls.close(results);
      for (const { open, result } of answered) {
        secrets.noteLiterals(result.text);
        if (open.note) notes.add(result, open.note);
        if (role !== "judge") continue;
        const found = secrets.secretsIn([open.call.input, result.text]);
        guard.observe({ ...open.call, secrets: found }, result.text);
      }
      if (role === "second-line" && !stopped) {
        const unreported = hookWatch.findUnreported(answered);
        if (unreported) stopForSilentHooks(unreported);
      }
      if (stopped) throw stopped;
      return judgeEachCallOnce(judgeReply(results.length));
    },
    unreadable(problem) {
      if (!stopped) guard.report({ id: "wire.unreadable", verdict: "alert", detail: problem });
    },
  };
}

/** What a call does, or `undefined` if its arguments cannot be read. */
function describeCall(
  { tools, mcpServers }: WireGateOptions,
  { tool, input, actions }: WireCall,
): Action[] | undefined {
  if (actions) return actions;
  if (!tool || input === undefined) return undefined;
  try {
    return tools.describe(tool, input, mcpServers);
  } catch (error) {
    return debug.dropped(`reading a call of ${oneLine(tool, 60)}`)(error);
  }
}

/** Whether a call acts on its arguments. Free text with no actions is a script that calls tools. */
function usesItsArguments(input: unknown, actions: Action[] = []): boolean {
  return actions.length > 0 || typeof input === "string";
}

const decisionSchema = z.discriminatedUnion("verdict", [
  z.object({ verdict: z.literal("allow") }),
  z.object({ verdict: z.enum(["block", "ask"]), reason: z.string() }),
  z.object({
    verdict: z.literal("mask"),
    reason: z.string(),
    input: z.union([z.string(), z.looseObject({})]),
  }),
]);

/**
 * The guard's decision, or a block if it throws or answers anything else. The guard is synchronous
 * and has a deadline of its own, so nothing is awaited: a promise is not a decision.
 */
function askGuard(guard: Guard, method: "judge" | "preview", call: ToolCall): Decision {
  try {
    const answer = decisionSchema.safeParse(guard[method](call));
    if (!answer.success) throw new Error("its answer is not a decision");
    return answer.data;
  } catch (error) {
    const detail = `the guard could not judge this call: ${messageOf(error)}`;
    if (method === "judge") {
      guard.report({ id: "wire.guard-failed", verdict: "block", detail, tool: call.tool });
    }
    return { verdict: "block", reason: `Blocked by sandbox: ${detail}` };
  }
}

/** Decides and records a call once, even if the reply shows it twice. */
function judgeEachCallOnce(judge: CallJudge): CallJudge {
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
