import { INSIDE } from "../../common/inside.ts";
import {
  argsIf,
  flagValues,
  skipsPrompts,
  splitSubcommand,
  tuiPrompt,
  valueArgs,
  words,
} from "../shared/arguments.ts";
import { chooseModel, type ModelChoice } from "../shared/model-choice.ts";
import { pipedPrompt } from "../shared/piped-prompt.ts";
import type { Launch, LaunchOptions } from "../types.ts";

const SUBCOMMANDS = words(`
  acp agent attach auth completion db debug export github import mcp models plug plugin pr
  providers run serve session stats uninstall upgrade web
`);
const SWITCHES = ["--print-logs", "--auto"];

export function launchOpenCode(options: LaunchOptions): Launch {
  const { subcommand, rest } = splitSubcommand(options.args, SUBCOMMANDS, SWITCHES);
  const env = { SANDBOX_OPENCODE_CONFIG: configText(configOf(options)) };
  if (subcommand !== undefined && subcommand !== "run") return { args: options.args, env };

  const headless = options.headless || subcommand === "run";
  const run = { ...options, headless };
  return {
    args: [
      ...argsIf(headless, "run"),
      ...argsIf(approvesAll(options), "--auto"),
      ...rest,
      ...valueArgs("--prompt", tuiPrompt(run)),
    ],
    env: { ...env, ...pipedPrompt(run) },
  };
}

/** Any agent but `build` brings permissions of its own, whose questions `--auto` would answer. */
function approvesAll(options: LaunchOptions): boolean {
  const hasOwnAgent = flagValues(options.args, "--agent").some((name) => name !== "build");
  return skipsPrompts(options, ["--auto", "--no-auto"]) && !hasOwnAgent;
}

function configOf(options: LaunchOptions): object {
  const choice = chooseModel(options);
  const id = providerId(choice);
  const provider: Record<string, unknown> = {
    options: { baseURL: choice.versionedUrl, apiKey: INSIDE.placeholderKey },
  };
  if (id === "compatible") provider.npm = "@ai-sdk/openai-compatible";
  const servers = Object.entries(options.mcpServers ?? {}).map(([name, { command, args, env }]) => [
    name,
    { type: "local", command: [command, ...args], environment: env },
  ]);
  const config = {
    enabled_providers: [id],
    provider: { [id]: provider },
    mcp: Object.fromEntries(servers),
    permission: permissionsOf(options),
  };
  // With no model named, it picks one from its catalogue.
  if (options.model === undefined) return config;
  provider.models = { [choice.model]: {} };
  return { ...config, model: `${id}/${choice.model}` };
}

function permissionsOf(options: LaunchOptions): Record<string, string> {
  if (!options.safe) return approvesAll(options) ? { external_directory: "allow" } : {};
  // Left to itself it runs commands and edits without a question.
  const asked = { bash: "ask", webfetch: "ask" };
  // The plan agent denies edits, and "ask" would weaken that.
  return flagValues(options.args, "--agent").includes("plan") ? asked : { ...asked, edit: "ask" };
}

/** OpenCode's own id for a provider brings its catalogue: limits, prices and each model's SDK. */
function providerId({ service, protocol }: ModelChoice): string {
  if (service === "openai" && protocol === "chat") return "compatible";
  return service === "gemini" ? "google" : service;
}

/** OpenCode expands `{env:...}` and `{file:...}` anywhere in the text, before it parses it. */
function configText(config: object): string {
  return JSON.stringify(config).replace(/\{(?=env:|file:)/g, "\\u007b");
}
