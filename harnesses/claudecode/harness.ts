import { INSIDE } from "../../common/inside.ts";
import { packagePath } from "../../common/paths.ts";
import { claudeReply, parseClaudeEvent } from "../shared/claude-dialect.ts";
import { npmDownload } from "../shared/downloads.ts";
import { starterFor } from "../shared/mcp-starter.ts";
import { jsonFile } from "../shared/recipe.ts";
import { isBefore } from "../shared/versions.ts";
import type { Harness, Launch, LaunchOptions } from "../types.ts";
import lock from "./lock.json" with { type: "json" };
import { LOGIN } from "./login.ts";
import { probes } from "./probes.ts";
import { PROVIDERS, providerEnv } from "./providers.ts";
import { SETTINGS, SETTINGS_FILE } from "./settings.ts";
import { tools } from "./tools.ts";

const PACKAGE = "@anthropic-ai/claude-code";
/** Earlier versions are one JavaScript package for all platforms. */
const FIRST_NATIVE = "2.1.113";

export const claudecode: Harness = {
  name: "claudecode",
  title: "Claude Code",
  aliases: ["claude"],
  pin: "2.1.358",
  recipe: {
    folder: packagePath("harnesses/claudecode"),
    npmPackage: PACKAGE,
    downloads(version, architecture) {
      const name = isBefore(version, FIRST_NATIVE) ? PACKAGE : `${PACKAGE}-linux-${architecture}`;
      return npmDownload("claude-code.tgz", `${name}@${version}`, lock);
    },
    files: () => jsonFile(SETTINGS_FILE, SETTINGS),
  },
  command: "/usr/local/bin/claude",
  launch,
  resumeArgs: (id) => ["--resume", id],
  providers: PROVIDERS,
  tools,
  hooks: {
    configFile: SETTINGS_FILE,
    tier: "managed",
    requiredEvents: ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"],
    parse: parseClaudeEvent,
    reply: claudeReply,
  },
  personal: {
    instructions: ".claude/CLAUDE.md",
    shared: ["skills", "commands", "agents", "rules", "output-styles"].map(
      (name) => `.claude/${name}`,
    ),
    login: LOGIN,
  },
  probes,
};

function launch({
  project,
  headless,
  prompt,
  safe,
  model,
  provider,
  mcpServers = {},
  args,
}: LaunchOptions): Launch {
  const servers = Object.keys(mcpServers).map((name) => [name, starterFor(name)]);
  // The answers to its onboarding, key and trust dialogs.
  const state = {
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: [INSIDE.placeholderKey.slice(-20)] },
    projects: { [project]: { hasTrustDialogAccepted: true } },
  };
  return {
    args: [
      // Left to itself, 2.1.358 lets a model answer its prompts ("auto" mode).
      safe ? "--permission-mode=default" : "--dangerously-skip-permissions",
      ...(model ? [`--model=${model}`] : []),
      ...(servers.length > 0
        ? [`--mcp-config=${JSON.stringify({ mcpServers: Object.fromEntries(servers) })}`]
        : []),
      ...(headless ? ["--print"] : []),
      ...args,
      ...(prompt === undefined ? [] : ["--", prompt]),
    ],
    env: {
      ...providerEnv(provider),
      SANDBOX_CLAUDE_STATE: JSON.stringify(state),
    },
  };
}
