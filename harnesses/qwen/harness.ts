import { packagePath } from "../../common/paths.ts";
import { approvalModeArgs } from "../shared/approval-mode.ts";
import {
  argsIf,
  flagValues,
  hasFlag,
  hasSubcommand,
  tuiPrompt,
  valueArgs,
  words,
} from "../shared/arguments.ts";
import { npmDownload } from "../shared/downloads.ts";
import { chooseModel } from "../shared/model-choice.ts";
import { pipedPrompt } from "../shared/piped-prompt.ts";
import {
  ANTHROPIC,
  chatService,
  GEMINI,
  OPENAI_CHAT,
  OPENROUTER,
  placeholderVariables,
  withSettings,
} from "../shared/providers.ts";
import { jsonFile } from "../shared/recipe.ts";
import type { Harness, Launch, LaunchOptions } from "../types.ts";
import { hooks, QWEN_SETTINGS } from "./hooks.ts";
import lock from "./lock.json" with { type: "json" };
import { probes } from "./probes.ts";
import { tools } from "./tools.ts";

const PACKAGE = "@qwen-code/qwen-code";
const DASHSCOPE = chatService(
  "dashscope",
  "DASHSCOPE",
  "https://dashscope.aliyuncs.com/compatible-mode/v1",
);

/**
 * Its `--auth-type` for each protocol, the provider whose variables it then reads, and the one for
 * the model.
 */
const CLIENTS = {
  chat: ["openai", OPENAI_CHAT, "OPENAI_MODEL"],
  responses: ["openai-responses", OPENAI_CHAT, "OPENAI_MODEL"],
  anthropic: ["anthropic", ANTHROPIC, "ANTHROPIC_MODEL"],
  gemini: ["gemini", GEMINI, "GEMINI_MODEL"],
} as const;

const SUBCOMMANDS = words(`
  auth board channel extensions hooks mcp review sandbox serve sessions update
`);

export const qwen: Harness = {
  name: "qwen",
  title: "Qwen Code",
  pin: "0.24.4",
  recipe: {
    folder: packagePath("harnesses/qwen"),
    runtime: "node22",
    npmPackage: PACKAGE,
    downloads: (version) => npmDownload("qwen.tgz", `${PACKAGE}@${version}`, lock),
    files: () => jsonFile(hooks.configFile, QWEN_SETTINGS),
  },
  command: "/usr/local/bin/qwen",
  launch,
  resumeArgs: (id) => ["--resume", id],
  providers: withSettings(
    [DASHSCOPE, OPENAI_CHAT, ANTHROPIC, GEMINI, OPENROUTER],
    [/^(QWEN|OPENAI|ANTHROPIC|GEMINI)_MODEL$/, "QWEN_CODE_MAX_OUTPUT_TOKENS"],
  ),
  tools,
  hooks,
  probes,
  personal: { instructions: ".qwen/QWEN.md", shared: [".qwen/skills", ".qwen/commands"] },
};

function launch(options: LaunchOptions): Launch {
  const { args, mcpServers, provider } = options;
  const named =
    flagValues(args, "--model", "-m").at(-1) ?? options.model ?? modelInSettings(options);
  const { protocol, model } = chooseModel({ ...options, model: named });
  const [authType, usual, modelVariable] = CLIENTS[protocol];
  const env = { ...placeholderVariables(usual), QWEN_DEFAULT_AUTH_TYPE: authType };
  // It has a default of its own only for its vendor's service.
  const choosesItself = named === undefined && provider?.name === DASHSCOPE.name;
  if (hasSubcommand(args, SUBCOMMANDS, ["-d", "-y"])) {
    return { args, env: choosesItself ? env : { ...env, [modelVariable]: model } };
  }
  return {
    args: [
      ...approvalModeArgs(qwen.title, options),
      `--auth-type=${authType}`,
      ...argsIf(!choosesItself && !hasFlag(args, "--model", "-m"), `--model=${model}`),
      ...valueArgs("--mcp-config", mcpServers && JSON.stringify({ mcpServers })),
      ...args,
      ...valueArgs("--prompt-interactive", tuiPrompt(options)),
    ],
    env: { ...env, ...pipedPrompt(options) },
  };
}

function modelInSettings({
  provider = OPENAI_CHAT,
  settings = {},
}: LaunchOptions): string | undefined {
  const [, , variable] = CLIENTS[provider.protocol];
  if (settings[variable]) return settings[variable];
  return provider.protocol === "chat" ? settings.QWEN_MODEL : undefined;
}
