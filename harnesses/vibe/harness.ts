import { INSIDE } from "../../common/inside.ts";
import { chooseModel } from "../shared/model-choice.ts";
import { ANTHROPIC, MISTRAL, OPENAI_CHAT, OPENROUTER } from "../shared/providers.ts";
import { pythonEnv, pythonRecipe } from "../shared/python/shared.ts";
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
  providers: [MISTRAL, OPENAI_CHAT, ANTHROPIC, OPENROUTER],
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

function launch(options: LaunchOptions): Launch {
  const { headless, prompt, safe, args, mcpServers = {} } = options;
  const { service, protocol, model, baseUrl } = chooseModel(options, {
    mistral: "mistral-vibe-cli-latest",
  });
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
  // Mistral's default model has settings of its own, which Vibe knows.
  const chosen = service !== "mistral" || options.model !== undefined;
  return {
    args: [
      "--trust",
      ...(safe ? [] : ["--auto-approve"]),
      ...args,
      ...(headless ? ["--prompt"] : prompt ? ["--", prompt] : []),
    ],
    env: {
      ...pythonEnv(options, ""),
      // Vibe looks in the keyring for a key that no variable holds.
      MISTRAL_API_KEY: INSIDE.placeholderKey,
      VIBE_PROVIDERS: JSON.stringify([provider]),
      VIBE_MCP_SERVERS: JSON.stringify(servers),
      ...(chosen && {
        VIBE_MODELS: JSON.stringify({
          [model]: { name: model, alias: model, provider: service, temperature: 1 },
        }),
        VIBE_ACTIVE_MODEL: model,
      }),
    },
  };
}
