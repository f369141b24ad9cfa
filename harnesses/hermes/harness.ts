import { INSIDE } from "../../common/inside.ts";
import { argsIf, splitSubcommand, startsWithSubcommand } from "../shared/arguments.ts";
import { chooseModel } from "../shared/model-choice.ts";
import { parsePluginEvent, pluginReply } from "../shared/plugin-dialect.ts";
import { ANTHROPIC, MISTRAL, OPENAI_CHAT, OPENROUTER, withSettings } from "../shared/providers.ts";
import { HOOK_MODULE, promptAsFlag, pythonEnv, pythonRecipe } from "../shared/python/agent.ts";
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
  providers: withSettings(
    [OPENROUTER, OPENAI_CHAT, ANTHROPIC, MISTRAL],
    ["HERMES_INFERENCE_MODEL", "HERMES_MAX_TOKENS"],
  ),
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
  const { headless, safe, args, settings } = options;
  const named = options.model ?? settings?.HERMES_INFERENCE_MODEL;
  const { protocol, model, baseUrl } = chooseModel({ ...options, model: named });
  const env = {
    ...pythonEnv(options),
    // For /etc/hermes/config.yaml.
    SANDBOX_MODEL: model,
    SANDBOX_MODEL_URL: baseUrl,
    SANDBOX_MODEL_API: API_MODES[protocol] ?? "chat_completions",
    SANDBOX_MODEL_KEY: INSIDE.placeholderKey,
  };
  const { rest } = splitSubcommand(args, ["chat"]);
  if (startsWithSubcommand(rest)) return { args, env };
  return {
    args: ["chat", ...argsIf(!safe, "--yolo"), ...argsIf(headless, "--quiet"), ...rest],
    env: { ...env, ...promptAsFlag(options, "--query") },
  };
}
