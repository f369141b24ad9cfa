import { usageError } from "../../common/errors.ts";
import { INSIDE } from "../../common/inside.ts";
import { argsIf, splitSubcommand, tuiPrompt, valueArgs } from "../shared/arguments.ts";
import { chooseModel } from "../shared/model-choice.ts";
import { parsePluginEvent, pluginReply } from "../shared/plugin-dialect.ts";
import {
  ANTHROPIC,
  GEMINI,
  MISTRAL,
  OPENAI_CHAT,
  OPENROUTER,
  withSettings,
} from "../shared/providers.ts";
import { HOOK_MODULE, promptAsFlag, pythonEnv, pythonRecipe } from "../shared/python/agent.ts";
import type { Harness, Launch, LaunchOptions } from "../types.ts";
import { probes } from "./probes.ts";
import { tools } from "./tools.ts";

const SUBCOMMANDS = ["acp", "cloud", "login", "logout", "mcp", "serve", "view", "web"];
const SWITCHES = ["--always-approve", "--llm-approve", "--override-with-envs"];

export const openhands: Harness = {
  name: "openhands",
  title: "OpenHands",
  pin: "1.16.0",
  recipe: { ...pythonRecipe("openhands"), runtime: "python312" },
  command: "/usr/local/bin/openhands",
  launch,
  resumeArgs: (id) => ["--resume", id],
  providers: withSettings([OPENAI_CHAT, ANTHROPIC, GEMINI, OPENROUTER, MISTRAL], ["LLM_MODEL"]),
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
  const { headless, safe, args } = options;
  const env = { ...pythonEnv(options), ...modelVariables(options) };
  const { subcommand, rest } = splitSubcommand(args, SUBCOMMANDS, SWITCHES);
  if (subcommand === "acp") return { args: ["acp", "--override-with-envs", ...rest], env };
  if (subcommand !== undefined) return { args, env };

  // Its parser takes any unambiguous start of a flag.
  const modelApproves = args.some((word) => word.length > 3 && "--llm-approve".startsWith(word));
  if (headless && (safe || modelApproves)) {
    const flag = safe ? "--safe" : "--llm-approve";
    throw usageError("A headless OpenHands approves every call.", `Leave out ${flag} or -p`);
  }
  return {
    args: [
      "--override-with-envs",
      ...argsIf(headless, "--headless"),
      ...argsIf(!headless && !safe && !modelApproves, "--always-approve"),
      ...args,
      ...valueArgs("--task", tuiPrompt(options)),
    ],
    env: { ...env, ...promptAsFlag(options, "--task") },
  };
}

/** LiteLLM takes a model as `SERVICE/MODEL`, and its names for these services are ours. */
function modelVariables(options: LaunchOptions): Record<string, string> {
  const { service, model, baseUrl } = chooseModel(options);
  const inSettings = options.settings?.LLM_MODEL?.replace(new RegExp(`^${service}/`), "");
  return {
    LLM_MODEL: `${service}/${options.model ?? inSettings ?? model}`,
    LLM_BASE_URL: service === "gemini" ? `${baseUrl}/v1beta` : baseUrl,
    LLM_API_KEY: INSIDE.placeholderKey,
  };
}
