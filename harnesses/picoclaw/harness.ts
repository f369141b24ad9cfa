import { INSIDE } from "../../common/inside.ts";
import { packagePath } from "../../common/paths.ts";
import { splitSubcommand, startsWithSubcommand } from "../shared/arguments.ts";
import { archiveDownload } from "../shared/downloads.ts";
import { chooseModel } from "../shared/model-choice.ts";
import { takenPrompt } from "../shared/piped-prompt.ts";
import { ANTHROPIC, GEMINI, MISTRAL, OPENAI_CHAT, OPENROUTER } from "../shared/providers.ts";
import type { Harness, Launch, LaunchOptions } from "../types.ts";
import { tools } from "./tools.ts";

const RELEASES = "https://github.com/sipeed/picoclaw/releases/download";
const MACHINES = { x64: "x86_64", arm64: "arm64" };

/** PicoClaw's id for a provider of each protocol. It has no client for Responses. */
const CLIENTS = {
  chat: "openai",
  responses: "openai",
  anthropic: "anthropic-messages",
  gemini: "gemini",
};

/** Judged on the wire. */
export const picoclaw: Harness = {
  name: "picoclaw",
  title: "PicoClaw",
  pin: "0.2.9",
  recipe: {
    folder: packagePath("harnesses/picoclaw"),
    downloads: (version, architecture) =>
      archiveDownload(
        "picoclaw.tgz",
        `${RELEASES}/v${version}/picoclaw_Linux_${MACHINES[architecture]}.tar.gz`,
      ),
  },
  command: "/usr/local/bin/picoclaw",
  launch,
  providers: [ANTHROPIC, OPENAI_CHAT, GEMINI, OPENROUTER, MISTRAL],
  tools,
  // Its subagents answer in the background, after a headless run has ended.
  probes: { subagent: false, tui: { ready: /You:/ } },
};

/**
 * Starts PicoClaw, which has no permission prompts. With `safe`, its own limits on paths and
 * commands stay on.
 */
function launch(options: LaunchOptions): Launch {
  const { project, safe, args, mcpServers = {} } = options;
  const { protocol, model, versionedUrl } = chooseModel(options);
  const provider = CLIENTS[protocol];
  const servers = Object.entries(mcpServers).map(([name, server]) => [
    name,
    { enabled: true, ...server },
  ]);
  const config = {
    version: 3,
    agents: {
      defaults: {
        workspace: project,
        restrict_to_workspace: safe,
        model_name: "sandbox",
        max_tool_iterations: 200,
      },
    },
    model_list: [
      {
        model_name: "sandbox",
        provider,
        model,
        api_base: versionedUrl,
        api_keys: [INSIDE.placeholderKey],
      },
    ],
    tools: {
      exec: { enabled: true, enable_deny_patterns: safe },
      mcp: { enabled: servers.length > 0, servers: Object.fromEntries(servers) },
    },
  };
  const env = { SANDBOX_PICOCLAW_CONFIG: JSON.stringify(config) };
  const { rest } = splitSubcommand(args, ["agent"]);
  if (startsWithSubcommand(rest)) return { args: rest, env };
  return { args: rest, env: { ...env, ...takenPrompt(options) } };
}
