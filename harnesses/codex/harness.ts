import { packagePath } from "../../common/paths.ts";
import type { Decision } from "../../guard/types.ts";
import { claudeReply, parseClaudeEvent } from "../shared/claude-dialect.ts";
import { npmDownload } from "../shared/downloads.ts";
import { bearer, OPENAI_RESPONSES } from "../shared/providers.ts";
import { isVersionBefore } from "../shared/versions.ts";
import type { Harness, HookReply, Provider } from "../types.ts";
import { launchCodex } from "./launch.ts";
import lock from "./lock.json" with { type: "json" };
import { CODEX_LOGIN } from "./login.ts";
import { probes } from "./probes.ts";
import { REQUIREMENTS_FILE, requirementsFor } from "./requirements.ts";
import { tools } from "./tools.ts";

const PACKAGE = "@openai/codex";
/** Earlier versions are one package that holds all platforms. */
const FIRST_SPLIT = "0.99.0";

const OPENAI: Provider = {
  ...OPENAI_RESPONSES,
  credentials: [
    ...OPENAI_RESPONSES.credentials,
    { ...bearer("CODEX_API_KEY"), isPreferred: () => true },
  ],
};

export const codex: Harness = {
  name: "codex",
  title: "Codex",
  pin: "0.177.4",
  recipe: {
    folder: packagePath("harnesses/codex"),
    npmPackage: PACKAGE,
    downloads(version, architecture) {
      const platform = isVersionBefore(version, FIRST_SPLIT) ? "" : `-linux-${architecture}`;
      return npmDownload("codex.tgz", `${PACKAGE}@${version}${platform}`, lock);
    },
    files: (version) => ({ [REQUIREMENTS_FILE]: requirementsFor(version) }),
  },
  command: "/usr/local/bin/codex",
  launch: launchCodex,
  resumeArgs: (id) => ["resume", id],
  providers: [OPENAI],
  tools,
  hooks: {
    configFile: REQUIREMENTS_FILE,
    tier: "managed",
    requiredEvents: ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"],
    parse: parseClaudeEvent,
    reply,
  },
  personal: {
    instructions: ".codex/AGENTS.md",
    shared: [".codex/skills", ".codex/prompts", ".agents/skills"],
    login: CODEX_LOGIN,
  },
  // For the tip of the day, even with tips switched off.
  tuiFetches: ["raw.githubusercontent.com"],
  probes,
};

function reply(decision: Decision): HookReply {
  // It takes new arguments only beside "allow", which unlike Claude Code's skips none of its own
  // prompts.
  if (decision.verdict === "mask") return claudeReply(decision, { permissionDecision: "allow" });
  // It has no "ask": given one, 0.146.0 runs the call.
  if (decision.verdict === "ask") return claudeReply({ verdict: "block", reason: decision.reason });
  return claudeReply(decision);
}
