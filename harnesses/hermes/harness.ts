import { INSIDE } from "../../common/inside.ts";
import { chooseModel } from "../shared/model-choice.ts";
import { parsePluginEvent, pluginReply } from "../shared/plugin-dialect.ts";
import { ANTHROPIC, MISTRAL, OPENAI_CHAT, OPENROUTER } from "../shared/providers.ts";
import { HOOK_MODULE, pythonEnv, pythonRecipe } from "../shared/python/shared.ts";
import type { Harness, Launch, LaunchOptions } from "../types.ts";
import { probes } from "./probes.ts";
import { tools } from "./tools.ts";

export const hermes: Harness = {
  name: "hermes",
  title: "Hermes Agent",
  pin: "0.19.0",
  recipe: pythonRecipe("hermes"),
  command: "/usr/local/bin/hermes",
  launch,
  resumeArgs: (id) => ["--resume", id],
  providers: [OPENROUTER, OPENAI_CHAT, ANTHROPIC, MISTRAL],
  tools,
  hooks: {
    configFile: HOOK_MODULE,
    tier: "managed",
    requiredEvents: ["on_session_start", "pre_llm_call", "before", "after", "on_session_end"],
    parse: parsePluginEvent,
    reply: pluginReply,
  },
  probes,
};

const API_MODES: Record<string, string> = {
  anthropic: "anthropic_messages",
  responses: "codex_responses",
};

function launch(options: LaunchOptions): Launch {
  const { headless, safe, args } = options;
  const { protocol, model, baseUrl } = chooseModel(options);
  return {
    args: ["chat", ...(safe ? [] : ["--yolo"]), ...(headless ? ["--quiet"] : []), ...args],
    env: {
      ...pythonEnv(options, "--query"),
      // For /etc/hermes/config.yaml.
      SANDBOX_MODEL: model,
      SANDBOX_MODEL_URL: baseUrl,
      SANDBOX_MODEL_API: API_MODES[protocol] ?? "chat_completions",
      SANDBOX_MODEL_KEY: INSIDE.placeholderKey,
    },
  };
}
