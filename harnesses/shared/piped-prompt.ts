import type { LaunchOptions } from "../types.ts";
import { hasFlag } from "./arguments.ts";

/** The variable from which a launcher's `prompt_to_stdin` takes a headless run's prompt. */
export function pipedPrompt({ headless, prompt }: LaunchOptions): Record<string, string> {
  return headless && prompt ? { SANDBOX_PROMPT: prompt } : {};
}

/** The same for a launcher's `take_prompt`, which knows a headless run by this variable. */
export function takenPrompt(options: LaunchOptions): Record<string, string> {
  const { headless, prompt = "", args } = options;
  const needsPrompt = headless && !hasFlag(args, "--help", "-h");
  return needsPrompt ? { SANDBOX_PROMPT: prompt } : {};
}
