import { usageError } from "../common/errors.ts";
import { closest, oneLine } from "../common/text.ts";
import { amp } from "./amp/harness.ts";
import { antigravity } from "./antigravity/harness.ts";
import { claudecode } from "./claudecode/harness.ts";
import { cline } from "./cline/harness.ts";
import { codex } from "./codex/harness.ts";
import { continueCli } from "./continue/harness.ts";
import { copilot } from "./copilot/harness.ts";
import { cursor } from "./cursor/harness.ts";
import { devin } from "./devin/harness.ts";
import { gemini } from "./gemini/harness.ts";
import { hermes } from "./hermes/harness.ts";
import { junie } from "./junie/harness.ts";
import { kiro } from "./kiro/harness.ts";
import { omnigent } from "./omnigent/harness.ts";
import { openclaw } from "./openclaw/harness.ts";
import { opencode } from "./opencode/harness.ts";
import { openhands } from "./openhands/harness.ts";
import { picoclaw } from "./picoclaw/harness.ts";
import { qwen } from "./qwen/harness.ts";
import { shell } from "./shell/harness.ts";
import type { Harness } from "./types.ts";
import { vibe } from "./vibe/harness.ts";
import { zeptoclaw } from "./zeptoclaw/harness.ts";

export const HARNESSES: readonly Harness[] = [
  claudecode,
  codex,
  opencode,
  copilot,
  gemini,
  qwen,
  cline,
  continueCli,
  openclaw,
  zeptoclaw,
  picoclaw,
  hermes,
  openhands,
  omnigent,
  vibe,
  kiro,
  antigravity,
  cursor,
  amp,
  devin,
  junie,
  shell,
];

/** The harness with this name or alias, in any letter case. */
export function findHarness(name: string, harnesses: readonly Harness[] = HARNESSES): Harness {
  const namesOf = (harness: Harness): string[] => [harness.name, ...(harness.aliases ?? [])];
  const found = harnesses.find((harness) => namesOf(harness).includes(name.toLowerCase()));
  if (found) return found;
  const guess = closest(name, harnesses.flatMap(namesOf));
  const known = `Harnesses: ${harnesses.map((harness) => harness.name).join(", ")}.`;
  throw usageError(
    `Unknown harness "${oneLine(name, 60)}".`,
    guess ? `Did you mean ${guess}? ${known}` : known,
  );
}
