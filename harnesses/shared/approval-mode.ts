import type { LaunchOptions } from "../types.ts";
import { flagValues, hasFlag, nestedSandboxError, skipsPrompts } from "./arguments.ts";

/**
 * The `--approval-mode` flag of Gemini CLI and its forks. They refuse a second one, so the user's
 * own choice stands alone. Throws on `--sandbox`, which the launcher's variables would override.
 */
export function approvalModeArgs(title: string, options: LaunchOptions): string[] {
  const { args } = options;
  const isSandboxOff = flagValues(args, "--sandbox", "-s").at(-1) === "false";
  if (hasFlag(args, "--sandbox", "-s") && !isSandboxOff) {
    throw nestedSandboxError(title, "--sandbox");
  }
  if (hasFlag(args, "--approval-mode")) return [];
  const declinesYolo =
    hasFlag(args, "--no-yolo") || flagValues(args, "--yolo", "-y").includes("false");
  if (declinesYolo) return ["--approval-mode=default"];
  if (hasFlag(args, "--yolo", "-y")) return [];
  return [`--approval-mode=${skipsPrompts(options, ["--allowed-tools"]) ? "yolo" : "default"}`];
}
