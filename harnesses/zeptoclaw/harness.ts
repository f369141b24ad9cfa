import { INSIDE } from "../../common/inside.ts";
import { packagePath } from "../../common/paths.ts";
import { splitSubcommand, startsWithSubcommand } from "../shared/arguments.ts";
import { chooseModel } from "../shared/model-choice.ts";
import { takenPrompt } from "../shared/piped-prompt.ts";
import { MISTRAL, OPENAI_CHAT, OPENROUTER } from "../shared/providers.ts";
import type { Harness, Launch, LaunchOptions } from "../types.ts";
import { tools } from "./tools.ts";

/** Judged on the wire: its hooks are fixed rules, which cannot ask another program. */
export const zeptoclaw: Harness = {
  name: "zeptoclaw",
  title: "ZeptoClaw",
  pin: "0.9.2",
  recipe: { folder: packagePath("harnesses/zeptoclaw") },
  command: "/usr/local/bin/zeptoclaw",
  launch,
  // Its clients for Anthropic and Gemini take no other address, so they cannot go through the host.
  providers: [OPENAI_CHAT, OPENROUTER, MISTRAL],
  tools,
  probes: {
    subagent: ({ prompt }) => ({ tool: "delegate", input: { role: "helper", task: prompt } }),
    tui: { ready: /Interactive/i },
  },
};

function launch(options: LaunchOptions): Launch {
  const { project, safe, args, mcpServers = {} } = options;
  const { model, baseUrl } = chooseModel(options);
  const config = {
    agents: { defaults: { workspace: project, model, max_tool_iterations: 200 } },
    providers: { openai: { api_base: baseUrl, api_key: INSIDE.placeholderKey, model } },
    // Its own filter refuses everyday commands, such as any with `$(`. Later versions need leave to
    // use loopback.
    safety: { enabled: safe, allow_private_endpoints: true },
    tools: { coding_tools: true },
    mcp: { servers: Object.entries(mcpServers).map(([name, server]) => ({ name, ...server })) },
    ...(!safe && { approval: { enabled: false }, agent_mode: { mode: "autonomous" } }),
  };
  const env = { SANDBOX_ZEPTOCLAW_CONFIG: JSON.stringify(config) };
  const { rest } = splitSubcommand(args, ["agent"]);
  if (startsWithSubcommand(rest)) return { args: rest, env };
  return { args: rest, env: { ...env, ...takenPrompt(options) } };
}
