import { INSIDE } from "../../common/inside.ts";
import { packagePath } from "../../common/paths.ts";
import {
  argsIf,
  hasFlag,
  hasSubcommand,
  promptArgs,
  tuiPrompt,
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
  withSettings,
} from "../shared/providers.ts";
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

const SUBCOMMANDS = words(`
  auth config connect doctor h history hook hub kanban mcp plugin schedule skill update version
`);

/**
 * Judged on the wire: its hooks let a call run when they fail, and their only denial ends the whole
 * run.
 */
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
  providers: withSettings([CLINE, ANTHROPIC, OPENAI_CHAT, GEMINI, OPENROUTER], ["CLINE_MODEL"]),
  tools,
  tuiFetches: ["models.dev", "api.cline.bot", "data.cline.bot"],
  probes,
};

function launch(options: LaunchOptions): Launch {
  const { headless, safe, args, mcpServers = {} } = options;
  const env = {
    SANDBOX_CLINE_PROVIDERS: JSON.stringify(providerSettings(options)),
    SANDBOX_CLINE_MCP: JSON.stringify({ mcpServers }),
  };
  if (hasSubcommand(args, SUBCOMMANDS, ["-v", "--json"])) return { args, env };
  const prompt = tuiPrompt(options);
  return {
    args: [
      // With a prompt its default is "yolo" mode, which has fewer tools and no MCP.
      ...argsIf(!hasFlag(args, "--plan", "-p", "--yolo", "-y"), "--act"),
      ...argsIf(!hasFlag(args, "--auto-approve"), `--auto-approve=${!safe}`),
      ...argsIf(!headless, "--tui"),
      ...args,
      // It takes a prompt of one word for a subcommand.
      ...promptArgs(prompt && `${prompt} `),
    ],
    env: { ...env, ...pipedPrompt(options) },
  };
}

function providerSettings(options: LaunchOptions): object {
  const named = options.model ?? options.settings?.CLINE_MODEL;
  const { protocol, model, versionedUrl } = chooseModel(
    { ...options, model: named },
    {
      cline: "anthropic/claude-sonnet-4.6",
    },
  );
  const provider = CLIENTS[protocol];
  const settings = {
    provider,
    apiKey: INSIDE.placeholderKey,
    baseUrl: versionedUrl,
    // It has a default of its own for all but a compatible server.
    model: protocol === "chat" ? model : named,
  };
  const providers = { [provider]: { settings, updatedAt: new Date(0), tokenSource: "manual" } };
  return { version: 1, lastUsedProvider: provider, providers };
}
