import { INSIDE } from "../../common/inside.ts";
import { packagePath } from "../../common/paths.ts";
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
  const { headless, prompt, safe, args, mcpServers = {} } = options;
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
  return {
    args: [
      // Headless, it would otherwise run every command without a question.
      ...(safe ? (headless ? ["--ask=Bash"] : []) : ["--auto"]),
      ...args,
      ...(headless ? ["--print"] : prompt === undefined ? [] : ["--", prompt]),
    ],
    env: {
      SANDBOX_CONTINUE_CONFIG: JSON.stringify(config),
      // Its Gemini client ignores `apiBase`.
      ...(protocol === "gemini" && { GOOGLE_GEMINI_BASE_URL: baseUrl }),
      ...pipedPrompt(options),
    },
  };
}
