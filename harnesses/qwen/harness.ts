import { packagePath } from "../../common/paths.ts";
import { approvalMode } from "../shared/approval-mode.ts";
import { npmDownload } from "../shared/downloads.ts";
import { chooseModel } from "../shared/model-choice.ts";
import { pipedPrompt } from "../shared/piped-prompt.ts";
import {
  ANTHROPIC,
  chatService,
  GEMINI,
  OPENAI_CHAT,
  OPENROUTER,
  variablesFor,
} from "../shared/providers.ts";
import { jsonFile } from "../shared/recipe.ts";
import type { Harness, Launch, LaunchOptions } from "../types.ts";
import { hooks, SETTINGS } from "./hooks.ts";
import lock from "./lock.json" with { type: "json" };
import { probes } from "./probes.ts";
import { tools } from "./tools.ts";

const PACKAGE = "@qwen-code/qwen-code";
const DASHSCOPE = chatService(
  "dashscope",
  "DASHSCOPE",
  "https://dashscope.aliyuncs.com/compatible-mode/v1",
);

/** Its `--auth-type` for each protocol, and the provider whose variables it then reads. */
const CLIENTS = {
  chat: ["openai", OPENAI_CHAT],
  responses: ["openai-responses", OPENAI_CHAT],
  anthropic: ["anthropic", ANTHROPIC],
  gemini: ["gemini", GEMINI],
} as const;

export const qwen: Harness = {
  name: "qwen",
  title: "Qwen Code",
  pin: "0.24.4",
  recipe: {
    folder: packagePath("harnesses/qwen"),
    runtime: "node22",
    npmPackage: PACKAGE,
    downloads: (version) => npmDownload("qwen.tgz", `${PACKAGE}@${version}`, lock),
    files: () => jsonFile(hooks.configFile, SETTINGS),
  },
  command: "/usr/local/bin/qwen",
  launch,
  resumeArgs: (id) => ["--resume", id],
  providers: [DASHSCOPE, OPENAI_CHAT, ANTHROPIC, GEMINI, OPENROUTER],
  tools,
  hooks,
  probes,
  personal: { instructions: ".qwen/QWEN.md", shared: [".qwen/skills", ".qwen/commands"] },
};

function launch(options: LaunchOptions): Launch {
  const { headless, prompt, safe, args, mcpServers } = options;
  const { protocol, model } = chooseModel(options, { dashscope: "qwen3.7-max" });
  const [authType, usual] = CLIENTS[protocol];
  return {
    args: [
      ...approvalMode(safe, args),
      `--auth-type=${authType}`,
      `--model=${model}`,
      ...(mcpServers ? [`--mcp-config=${JSON.stringify({ mcpServers })}`] : []),
      ...args,
      ...(headless || prompt === undefined ? [] : [`--prompt-interactive=${prompt}`]),
    ],
    env: { ...variablesFor(usual), ...pipedPrompt(options) },
  };
}
