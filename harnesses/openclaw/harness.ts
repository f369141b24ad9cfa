import { INSIDE } from "../../common/inside.ts";
import { packagePath } from "../../common/paths.ts";
import { argsIf, startsWithSubcommand, valueArgs } from "../shared/arguments.ts";
import { chooseModel } from "../shared/model-choice.ts";
import { pipedPrompt } from "../shared/piped-prompt.ts";
import { ANTHROPIC, GEMINI, OPENAI_CHAT, OPENROUTER } from "../shared/providers.ts";
import type { Harness, Launch, LaunchOptions } from "../types.ts";
import { probes } from "./probes.ts";
import { tools } from "./tools.ts";

/** OpenClaw's name for each protocol. */
const CLIENTS = {
  chat: "openai-completions",
  responses: "openai-responses",
  anthropic: "anthropic-messages",
  gemini: "google-generative-ai",
};

/**
 * Judged on the wire: only `agent --local` calls a plugin's hooks. Its local TUI and `agent exec`
 * never do.
 */
export const openclaw: Harness = {
  name: "openclaw",
  title: "OpenClaw",
  pin: "2026.9.6",
  recipe: { folder: packagePath("harnesses/openclaw"), runtime: "node24", npmPackage: "openclaw" },
  command: "/usr/local/bin/openclaw",
  launch,
  providers: [ANTHROPIC, OPENAI_CHAT, GEMINI, OPENROUTER],
  tools,
  probes,
};

/**
 * Starts OpenClaw embedded, with no gateway. Under a vendor's own provider id it would hand the
 * turn to that vendor's agent.
 */
function launch(options: LaunchOptions): Launch {
  const { project, headless, safe, args, mcpServers } = options;
  const { protocol, model, baseUrl, versionedUrl } = chooseModel(options);
  // Only its Anthropic client adds the API's version itself.
  const address = protocol === "anthropic" ? baseUrl : versionedUrl;
  const models = [{ id: model, name: model, contextWindow: 200_000, maxTokens: 32_000 }];
  const provider = {
    api: CLIENTS[protocol],
    baseUrl: address,
    apiKey: INSIDE.placeholderKey,
    models,
  };
  const config = {
    models: { mode: "replace", providers: { sandbox: provider } },
    agents: { defaults: { workspace: project, model: { primary: `sandbox/${model}` } } },
    tools: {
      exec: safe ? { security: "allowlist", ask: "on-miss" } : { security: "full", ask: "off" },
    },
    ...(mcpServers && { mcp: { servers: mcpServers } }),
  };
  const env = { SANDBOX_OPENCLAW_CONFIG: JSON.stringify(config) };
  const isTurn = args[0] === "agent" && Boolean(options.prompt);
  if (startsWithSubcommand(args) && !isTurn) return { args, env };
  if (!headless && !isTurn) {
    return { args: ["tui", "--local", ...valueArgs("--message", options.prompt), ...args], env };
  }
  const command = argsIf(!isTurn, "agent", "--local", "--agent=main", "--timeout=0");
  return {
    args: [...command, ...args, "--message-file=-"],
    env: { ...env, ...pipedPrompt({ ...options, headless: true }) },
  };
}
