import { usageError } from "../../common/errors.ts";
import { INSIDE } from "../../common/inside.ts";
import { chooseModel } from "../shared/model-choice.ts";
import { parsePluginEvent, pluginReply } from "../shared/plugin-dialect.ts";
import { ANTHROPIC, GEMINI, MISTRAL, OPENAI_CHAT, OPENROUTER } from "../shared/providers.ts";
import { HOOK_MODULE, pythonEnv, pythonRecipe } from "../shared/python/shared.ts";
import type { Harness, Launch, LaunchOptions } from "../types.ts";
import { probes } from "./probes.ts";
import { tools } from "./tools.ts";

export const openhands: Harness = {
  name: "openhands",
  title: "OpenHands",
  pin: "1.16.0",
  recipe: { ...pythonRecipe("openhands"), runtime: "python312" },
  command: "/usr/local/bin/openhands",
  launch,
  resumeArgs: (id) => ["--resume", id],
  providers: [OPENAI_CHAT, ANTHROPIC, GEMINI, OPENROUTER, MISTRAL],
  tools,
  hooks: {
    configFile: HOOK_MODULE,
    tier: "managed",
    requiredEvents: ["before", "after"],
    parse: parsePluginEvent,
    reply: pluginReply,
  },
  probes,
  personal: { shared: [".openhands/skills", ".openhands/microagents", ".agents/skills"] },
};

function launch(options: LaunchOptions): Launch {
  const { headless, prompt, safe, args } = options;
  if (headless && safe)
    throw usageError("A headless OpenHands approves every call.", "Leave out --safe or -p");
  const { service, model, baseUrl } = chooseModel(options);
  const mode = headless ? ["--headless"] : safe ? [] : ["--always-approve"];
  return {
    args: [
      "--override-with-envs",
      ...mode,
      ...args,
      ...(prompt && !headless ? [`--task=${prompt}`] : []),
    ],
    env: {
      ...pythonEnv(options, "--task"),
      // LiteLLM's names for these services are ours.
      LLM_MODEL: `${service}/${model}`,
      LLM_BASE_URL: service === "gemini" ? `${baseUrl}/v1beta` : baseUrl,
      LLM_API_KEY: INSIDE.placeholderKey,
    },
  };
}
