import { INSIDE } from "../../common/inside.ts";
import { packagePath } from "../../common/paths.ts";
import type { Decision } from "../../guard/types.ts";
import { claudeReply, parseClaudeEvent } from "../shared/claude-dialect.ts";
import { npmDownload } from "../shared/downloads.ts";
import { OPENAI_RESPONSES } from "../shared/providers.ts";
import { isBefore } from "../shared/versions.ts";
import type { Harness, HookReply, Launch, LaunchOptions } from "../types.ts";
import lock from "./lock.json" with { type: "json" };
import { LOGIN } from "./login.ts";
import { mcpArguments } from "./mcp.ts";
import { probes } from "./probes.ts";
import { REQUIREMENTS_FILE, requirementsFor } from "./requirements.ts";
import { tools } from "./tools.ts";

const PACKAGE = "@openai/codex";
/** Earlier versions are one package that holds all platforms. */
const FIRST_SPLIT = "0.99.0";
/** The earliest that is known to take `--no-daemon`. */
const FIRST_WITH_DAEMON = "0.177.0";

export const codex: Harness = {
  name: "codex",
  title: "Codex",
  pin: "0.177.4",
  recipe: {
    folder: packagePath("harnesses/codex"),
    npmPackage: PACKAGE,
    downloads(version, architecture) {
      const platform = isBefore(version, FIRST_SPLIT) ? "" : `-linux-${architecture}`;
      return npmDownload("codex.tgz", `${PACKAGE}@${version}${platform}`, lock);
    },
    files: (version) => ({ [REQUIREMENTS_FILE]: requirementsFor(version) }),
  },
  command: "/usr/local/bin/codex",
  launch,
  resumeArgs: (id) => ["resume", id],
  providers: [OPENAI_RESPONSES],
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
    login: LOGIN,
  },
  // For the tip of the day, even with tips switched off.
  tuiFetches: ["raw.githubusercontent.com"],
  probes,
};

function launch(options: LaunchOptions): Launch {
  const {
    version,
    project,
    headless,
    prompt,
    safe,
    model,
    provider,
    mcpServers = {},
    args,
  } = options;
  const signsIn = provider === LOGIN.provider;
  const ownExec = args[0] === "exec";
  const tui = !headless && !ownExec;
  // Only in an untrusted project does it ask before commands: 0.177.4 takes no setting for that.
  const trust = safe ? "untrusted" : "trusted";
  return {
    args: [
      ...(tui ? [] : ["exec", "--skip-git-repo-check"]),
      // A shared background server would belong to whichever run started it.
      ...(tui && !isBefore(version, FIRST_WITH_DAEMON) ? ["--no-daemon"] : []),
      // Its own sandbox cannot start inside ours.
      safe ? "--sandbox=danger-full-access" : "--dangerously-bypass-approvals-and-sandbox",
      // Answers its trust dialog. A JSON string is a TOML string too.
      ...["-c", `projects={${JSON.stringify(project)}={trust_level="${trust}"}}`],
      ...(signsIn ? ["-c", "model_providers.sandbox.requires_openai_auth=true"] : []),
      ...mcpArguments(Object.keys(mcpServers)),
      ...(model ? [`--model=${model}`] : []),
      ...args.slice(ownExec ? 1 : 0),
      ...(prompt === undefined ? [] : ["--", prompt]),
    ],
    env: {
      ...(!signsIn && { OPENAI_API_KEY: INSIDE.placeholderKey }),
      ...(tui && model && { SANDBOX_KEEP_MODEL: "1" }),
    },
  };
}

function reply(decision: Decision): HookReply {
  // It takes new arguments only beside "allow", which unlike Claude Code's skips none of its own prompts.
  if (decision.verdict === "mask") return claudeReply(decision, { permissionDecision: "allow" });
  // It has no "ask": given one, 0.146.0 runs the call.
  return claudeReply(
    decision.verdict === "ask" ? { verdict: "block", reason: decision.reason } : decision,
  );
}
