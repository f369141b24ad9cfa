import { INSIDE } from "../../common/inside.ts";
import { packagePath } from "../../common/paths.ts";
import { npmDownload } from "../shared/downloads.ts";
import { chooseModel } from "../shared/model-choice.ts";
import { pipedPrompt } from "../shared/piped-prompt.ts";
import { ANTHROPIC, chatService, GEMINI, OPENAI_CHAT, OPENROUTER } from "../shared/providers.ts";
import type { Harness, Launch, LaunchOptions } from "../types.ts";
import lock from "./lock.json" with { type: "json" };
import { probes } from "./probes.ts";
import { tools } from "./tools.ts";

const CLINE = chatService("cline", "CLINE", "https://api.cline.bot/api/v1");

/** Cline's id for a provider of each protocol. */
const CLIENTS = {
  chat: "openai-compatible",
  responses: "openai-native",
  anthropic: "anthropic",
  gemini: "gemini",
};

/** Judged on the wire: its hooks let a call run when they fail, and their only denial ends the whole run. */
export const cline: Harness = {
  name: "cline",
  title: "Cline",
  pin: "3.0.76",
  recipe: {
    folder: packagePath("harnesses/cline"),
    npmPackage: "cline",
    downloads: (version, architecture) =>
      npmDownload("cline.tgz", `@cline/cli-linux-${architecture}@${version}`, lock),
  },
  command: "/usr/local/bin/cline",
  launch,
  providers: [CLINE, ANTHROPIC, OPENAI_CHAT, GEMINI, OPENROUTER],
  tools,
  tuiFetches: ["models.dev", "api.cline.bot", "data.cline.bot"],
  probes,
};

function launch(options: LaunchOptions): Launch {
  const { headless, prompt, safe, args, mcpServers = {} } = options;
  const { protocol, model, versionedUrl } = chooseModel(options, {
    cline: "anthropic/claude-sonnet-4.6",
  });
  const provider = CLIENTS[protocol];
  const settings = { provider, apiKey: INSIDE.placeholderKey, model, baseUrl: versionedUrl };
  const providers = { [provider]: { settings, updatedAt: new Date(0), tokenSource: "manual" } };
  return {
    args: [
      // With a prompt its default is "yolo" mode, which has fewer tools and no MCP.
      ...(args.includes("--plan") || args.includes("--yolo") ? [] : ["--act"]),
      `--auto-approve=${!safe}`,
      ...(headless ? [] : ["--tui"]),
      ...args,
      // It takes a prompt of one word for a subcommand.
      ...(headless || prompt === undefined ? [] : ["--", `${prompt} `]),
    ],
    env: {
      SANDBOX_CLINE_PROVIDERS: JSON.stringify({
        version: 1,
        lastUsedProvider: provider,
        providers,
      }),
      SANDBOX_CLINE_MCP: JSON.stringify({ mcpServers }),
      ...pipedPrompt(options),
    },
  };
}
