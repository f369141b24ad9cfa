import { INSIDE } from "../../common/inside.ts";
import { packagePath } from "../../common/paths.ts";
import {
  argsIf,
  hasSubcommand,
  promptArgs,
  skipsPrompts,
  valueArgs,
  words,
} from "../shared/arguments.ts";
import { claudeReply } from "../shared/claude-dialect.ts";
import { npmDownload } from "../shared/downloads.ts";
import { mcpStarterFor } from "../shared/mcp-starter.ts";
import { jsonFile } from "../shared/recipe.ts";
import { isVersionBefore } from "../shared/versions.ts";
import type { Harness, Launch, LaunchOptions } from "../types.ts";
import { parseClaudeCodeEvent } from "./hooks.ts";
import lock from "./lock.json" with { type: "json" };
import { probes } from "./probes.ts";
import { CLAUDE_LOGIN, CLAUDE_PROVIDERS, providerEnv } from "./providers.ts";
import { CLAUDE_SETTINGS, SETTINGS_FILE } from "./settings.ts";
import { tools } from "./tools.ts";

const PACKAGE = "@anthropic-ai/claude-code";
/** Earlier versions are one JavaScript package for all platforms. */
const FIRST_NATIVE = "2.1.113";

const SUBCOMMANDS = words(`
  accept-program agents attach auth auto-mode doctor gateway import install kill logs mcp plugin
  plugins purge respawn rm setup-token stop ultrareview update upgrade
`);
const SWITCHES = ["--bare", "--dangerously-skip-permissions"];
/** Each lists what may run, or says who is asked, and so means nothing once prompts are skipped. */
const PERMISSION_FLAGS = words(`
  --allowed-tools --allow-dangerously-skip-permissions --permission-prompt-tool
  --permission-prompts --restricted
`);

export const claudecode: Harness = {
  name: "claudecode",
  title: "Claude Code",
  aliases: ["claude"],
  pin: "2.1.358",
  recipe: {
    folder: packagePath("harnesses/claudecode"),
    npmPackage: PACKAGE,
    downloads(version, architecture) {
      const name = isVersionBefore(version, FIRST_NATIVE)
        ? PACKAGE
        : `${PACKAGE}-linux-${architecture}`;
      return npmDownload("claude-code.tgz", `${name}@${version}`, lock);
    },
    files: () => jsonFile(SETTINGS_FILE, CLAUDE_SETTINGS),
  },
  command: "/usr/local/bin/claude",
  launch,
  resumeArgs: (id) => ["--resume", id],
  providers: CLAUDE_PROVIDERS,
  tools,
  hooks: {
    configFile: SETTINGS_FILE,
    tier: "managed",
    requiredEvents: ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"],
    parse: parseClaudeCodeEvent,
    reply: claudeReply,
  },
  personal: {
    instructions: ".claude/CLAUDE.md",
    shared: ["skills", "commands", "agents", "rules", "output-styles"].map(
      (name) => `.claude/${name}`,
    ),
    login: CLAUDE_LOGIN,
  },
  probes,
};

function launch(options: LaunchOptions): Launch {
  const { project, headless, prompt, model, provider, mcpServers = {}, args } = options;
  // The answers to its onboarding, key and trust dialogs.
  const state = {
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: [INSIDE.placeholderKey.slice(-20)] },
    projects: { [project]: { hasTrustDialogAccepted: true } },
  };
  const env = { ...providerEnv(provider), SANDBOX_CLAUDE_STATE: JSON.stringify(state) };
  if (hasSubcommand(args, SUBCOMMANDS, SWITCHES)) return { args, env };

  const servers = Object.keys(mcpServers).map((name) => [name, mcpStarterFor(name)]);
  const mcpConfig = JSON.stringify({ mcpServers: Object.fromEntries(servers) });
  // Left to itself, 2.1.358 lets a model answer its prompts ("auto" mode).
  const mode = skipsPrompts(options, PERMISSION_FLAGS) ? "bypassPermissions" : "default";
  return {
    args: [
      ...valueArgs("--model", model),
      ...argsIf(servers.length > 0, `--mcp-config=${mcpConfig}`),
      ...argsIf(headless, "--print"),
      ...args,
      ...promptArgs(prompt),
    ],
    // The launcher makes this the default mode, which the user's `--permission-mode` beats.
    env: { ...env, SANDBOX_CLAUDE_MODE: mode },
  };
}
