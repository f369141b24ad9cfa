import { shellQuote } from "../../common/text.ts";
import { givenFlags } from "../../config/run-options.ts";
import type { HookEvent } from "../../harnesses/types.ts";
import { specOf } from "../targets.ts";
import type { RunScope } from "./run.ts";

/** These say how one start was reached, and not what the sandbox is. */
const NOT_REPEATED = ["--prompt", "--name", "--detach", "--keep"];

/**
 * Ends a run on a terminal with the `sandbox` command that resumes its conversation. An agent's own
 * hint names its own program, which on the host would run with no guard.
 */
export class ResumeHint {
  readonly #scope: RunScope;
  #sessionId: string | undefined;

  constructor(scope: RunScope) {
    this.#scope = scope;
  }

  noteHook(name: string, { sessionId }: HookEvent): void {
    // A session that has only started and ended has no conversation to resume.
    if (/session/i.test(name)) return;
    if (sessionId !== undefined) this.#sessionId = sessionId;
  }

  show(): void {
    const { request, settings, target, writer } = this.#scope;
    if (this.#sessionId === undefined || !writer.record.terminal || !settings.history) return;
    const agentArgs = target.harness.resumeArgs?.(this.#sessionId);
    if (!agentArgs) return;
    const flags = [...givenFlags(request.options)].flatMap(([flag, value]) => wordsOf(flag, value));
    const words = ["sandbox", "run", specOf(target), request.project, ...flags, "--", ...agentArgs];
    writer.notify(`To resume this conversation, guarded: ${words.map(shellQuote).join(" ")}`);
  }
}

function wordsOf(flag: string, value: unknown): string[] {
  if (NOT_REPEATED.includes(flag)) return [];
  if (typeof value === "boolean") return [flag];
  const values = [value].flat().map(String);
  // Leave out NAME=VALUE: notices are stored, and NAME alone would pass the host's own value.
  const shown = flag === "--env" ? values.filter((text) => !text.includes("=")) : values;
  return shown.flatMap((text) => [flag, text]);
}
