import { usageError } from "../../common/errors.ts";
import { splitSubcommand, words } from "../shared/arguments.ts";
import { chooseModel } from "../shared/model-choice.ts";
import { parsePluginEvent, pluginReply } from "../shared/plugin-dialect.ts";
import { MISTRAL, OPENAI_CHAT, OPENROUTER, placeholderVariables } from "../shared/providers.ts";
import { promptAsFlag, pythonEnv, pythonRecipe } from "../shared/python/agent.ts";
import type { Harness, Launch, LaunchOptions } from "../types.ts";
import { probes } from "./probes.ts";
import { tools } from "./tools.ts";

export const omnigent: Harness = {
  name: "omnigent",
  title: "OmniGent",
  pin: "0.13.0",
  recipe: pythonRecipe("omnigent"),
  command: "/usr/local/bin/omnigent",
  launch,
  // It reaches Anthropic and Google only by starting their agents, which have harnesses of their
  // own here.
  providers: [OPENAI_CHAT, OPENROUTER, MISTRAL],
  tools,
  hooks: {
    configFile: "/etc/omnigent/config.yaml",
    tier: "managed",
    requiredEvents: ["request", "before", "after"],
    parse: parsePluginEvent,
    reply: pluginReply,
  },
  probes,
};

const SUBCOMMANDS = words(`
  attach config debug diagnose doctor extensions import integration login resume server session
  setup start stop uninstall upgrade usage
`);
/**
 * Subcommands that start another agent, with tools of its own, or hand this one to another server.
 */
const UNGUARDED = words(`
  agy claude codex debby goose hermes host kimi kiro opencode pi polly qwen sandbox
`);

const ASK_POLICY = "omnigent.policies.builtins.safety.ask_on_os_tools";

function launch(options: LaunchOptions): Launch {
  const { project, safe, args, mcpServers = {} } = options;
  const { protocol, model } = chooseModel(options);
  // OmniGent runs agents that YAML describes. This is a plain coding agent.
  const agent = {
    spec_version: 1,
    name: "coder",
    prompt:
      "You are a coding agent. Use your tools to read, change and test the project in the current folder.",
    executor: {
      type: "omnigent",
      model,
      config: { harness: "openai-agents", use_responses: protocol === "responses" },
    },
    // sys_call_async would wrap other tools in a call of its own.
    async: false,
    // Its own sandbox cannot start inside ours.
    os_env: { type: "caller_process", cwd: project, sandbox: { type: "none" } },
    // It has no prompts unless a policy asks.
    ...(safe && {
      guardrails: { policies: { approval: { type: "function", function: { path: ASK_POLICY } } } },
    }),
    tools: Object.fromEntries(
      Object.entries(mcpServers).map(([name, server]) => [name, { type: "mcp", ...server }]),
    ),
  };
  const env = {
    ...pythonEnv(options),
    SANDBOX_OMNIGENT_AGENT: JSON.stringify(agent),
    ...placeholderVariables(OPENAI_CHAT),
  };
  const { subcommand = "run", rest } = splitSubcommand(args, ["run", ...SUBCOMMANDS, ...UNGUARDED]);
  if (UNGUARDED.includes(subcommand)) {
    throw usageError(
      `omnigent ${subcommand} would run tools past the guard.`,
      "To run another agent: sandbox run AGENT",
    );
  }
  if (subcommand !== "run") return { args, env };
  return { args: ["run", ...rest], env: { ...env, ...promptAsFlag(options, "--prompt") } };
}
