import { INSIDE } from "../../common/inside.ts";
import { packagePath } from "../../common/paths.ts";
import { argsIf, hasSubcommand, promptArgs, skipsPrompts, tuiPrompt } from "../shared/arguments.ts";
import { npmDownload } from "../shared/downloads.ts";
import { chooseModel } from "../shared/model-choice.ts";
import { pipedPrompt } from "../shared/piped-prompt.ts";
import { ANTHROPIC, GEMINI, MISTRAL, OPENAI_CHAT, OPENROUTER } from "../shared/providers.ts";
import type { Harness, Launch, LaunchOptions } from "../types.ts";
import lock from "./lock.json" with { type: "json" };
import { tools } from "./tools.ts";

const PACKAGE = "@continuedev/cli";

/** Continue's id for a provider of each protocol. */
const CLIENTS = { chat: "openai", responses: "openai", anthropic: "anthropic", gemini: "gemini" };

const SUBCOMMANDS = ["checks", "ls", "review", "serve"];
/** `--auto` would override each of these. */
const PERMISSION_FLAGS = ["--readonly", "--allow", "--ask", "--exclude"];

/** Judged on the wire: it loads hook settings, but never fires them. */
export const continueCli: Harness = {
  name: "continue",
  title: "Continue",
  aliases: ["cn"],
  pin: "1.5.47",
  recipe: {
    folder: packagePath("harnesses/continue"),
    npmPackage: PACKAGE,
    downloads: (version) => npmDownload("continue.tgz", `${PACKAGE}@${version}`, lock),
  },
  command: "/usr/local/bin/cn",
  launch,
  providers: [ANTHROPIC, OPENAI_CHAT, GEMINI, OPENROUTER, MISTRAL],
  tools,
  probes: { tui: {} },
};

function launch(options: LaunchOptions): Launch {
  const { headless, safe, args, mcpServers = {} } = options;
  const { protocol, model, baseUrl, versionedUrl } = chooseModel(options);
  const access = {
    provider: CLIENTS[protocol],
    apiBase: `${versionedUrl}/`,
    apiKey: INSIDE.placeholderKey,
  };
  // JSON is YAML too.
  const config = {
    name: "sandbox",
    version: "1.0.0",
    schema: "v1",
    models: [{ name: model, model, ...access, roles: ["chat"], capabilities: ["tool_use"] }],
    mcpServers: Object.entries(mcpServers).map(([name, server]) => ({ name, ...server })),
  };
  const env: Record<string, string> = { SANDBOX_CONTINUE_CONFIG: JSON.stringify(config) };
  // Its Gemini client ignores `apiBase`.
  if (protocol === "gemini") env.GOOGLE_GEMINI_BASE_URL = baseUrl;
  if (hasSubcommand(args, SUBCOMMANDS, ["--auto", "--readonly"])) return { args, env };
  return {
    args: [
      ...argsIf(skipsPrompts(options, PERMISSION_FLAGS), "--auto"),
      // Headless, it would otherwise run every command without a question.
      ...argsIf(safe && headless, "--ask=Bash"),
      ...args,
      ...argsIf(headless, "--print"),
      ...promptArgs(tuiPrompt(options)),
    ],
    env: { ...env, ...pipedPrompt(options) },
  };
}
