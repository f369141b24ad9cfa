import { INSIDE } from "../../common/inside.ts";
import {
  argsIf,
  hasFlag,
  hasSubcommand,
  promptArgs,
  skipsPrompts,
  tuiPrompt,
} from "../shared/arguments.ts";
import { chooseModel } from "../shared/model-choice.ts";
import { pipedPrompt } from "../shared/piped-prompt.ts";
import { ANTHROPIC, MISTRAL, OPENAI_CHAT, OPENROUTER, withSettings } from "../shared/providers.ts";
import { pythonEnv, pythonRecipe } from "../shared/python/agent.ts";
import type { Harness, Launch, LaunchOptions } from "../types.ts";
import { hooks } from "./hooks.ts";
import { probes } from "./probes.ts";
import { tools } from "./tools.ts";

export const vibe: Harness = {
  name: "vibe",
  title: "Mistral Vibe",
  pin: "3.0.3",
  recipe: pythonRecipe("vibe"),
  command: "/usr/local/bin/vibe",
  launch,
  resumeArgs: (id) => ["--resume", id],
  providers: withSettings([MISTRAL, OPENAI_CHAT, ANTHROPIC, OPENROUTER], ["VIBE_ACTIVE_MODEL"]),
  tools,
  hooks,
  probes,
  personal: {
    instructions: ".vibe/AGENTS.md",
    shared: [".vibe/skills", ".vibe/prompts", ".agents/skills"],
  },
};

const API_STYLES: Record<string, string> = {
  anthropic: "anthropic",
  responses: "openai-responses",
};

const SUBCOMMANDS = ["config", "help", "mcp", "update"];
/**
 * Its agents, such as `ask` and `plan`, are its permission modes. It refuses a flag given twice.
 */
const PERMISSION_FLAGS = ["--agent", "--smart-approve", "--auto-approve", "--yolo"];

function launch(options: LaunchOptions): Launch {
  const { headless, args } = options;
  const env = { ...pythonEnv(options), ...variablesOf(options) };
  if (hasSubcommand(args, SUBCOMMANDS, ["--trust"])) return { args, env };
  return {
    args: [
      ...argsIf(!hasFlag(args, "--trust"), "--trust"),
      ...argsIf(skipsPrompts(options, PERMISSION_FLAGS), "--auto-approve"),
      ...args,
      ...argsIf(headless, "--prompt"),
      ...promptArgs(tuiPrompt(options)),
    ],
    env: { ...env, ...pipedPrompt(options) },
  };
}

function variablesOf(options: LaunchOptions): Record<string, string> {
  const { mcpServers = {} } = options;
  const named = options.model ?? options.settings?.VIBE_ACTIVE_MODEL;
  const { service, protocol, model, baseUrl } = chooseModel({ ...options, model: named });
  const provider = {
    name: service,
    api_base: baseUrl,
    api_key_env_var: "MISTRAL_API_KEY",
    ...(service === "mistral"
      ? { backend: "mistral" }
      : { api_style: API_STYLES[protocol] ?? "openai" }),
  };
  const servers = Object.entries(mcpServers).map(([name, { command, ...server }]) => ({
    name,
    transport: "stdio",
    // As a text, it would be split into words.
    command: [command],
    ...server,
  }));
  const env = {
    // Vibe looks in the keyring for a key that no variable holds.
    MISTRAL_API_KEY: INSIDE.placeholderKey,
    VIBE_PROVIDERS: JSON.stringify([provider]),
    VIBE_MCP_SERVERS: JSON.stringify(servers),
  };
  // For Mistral it has a default and aliases of its own, which `VIBE_ACTIVE_MODEL` may name.
  if (service === "mistral" && options.model === undefined) return env;
  const models = { [model]: { name: model, alias: model, provider: service, temperature: 1 } };
  return { ...env, VIBE_MODELS: JSON.stringify(models), VIBE_ACTIVE_MODEL: model };
}
