import { INSIDE } from "../../common/inside.ts";
import { chooseModel, type ModelChoice } from "../shared/model-choice.ts";
import { pipedPrompt } from "../shared/piped-prompt.ts";
import type { Launch, LaunchOptions } from "../types.ts";

export function launch(options: LaunchOptions): Launch {
  const { headless, prompt, safe, args, mcpServers = {} } = options;
  const choice = chooseModel(options, { opencode: "gpt-5.5" });
  const [id, provider] = providerFor(choice);
  const servers = Object.entries(mcpServers).map(([name, { command, args, env }]) => [
    name,
    { type: "local", command: [command, ...args], environment: env },
  ]);
  const config = {
    model: `${id}/${choice.model}`,
    enabled_providers: [id],
    provider: { [id]: provider },
    mcp: Object.fromEntries(servers),
    // Left to itself it runs commands and edits without a question.
    permission: safe
      ? { bash: "ask", edit: "ask", webfetch: "ask" }
      : { external_directory: "allow" },
  };
  return {
    args: [
      ...(headless ? ["run"] : []),
      ...(safe ? [] : ["--auto"]),
      ...(headless && args[0] === "run" ? args.slice(1) : args),
      ...(headless || prompt === undefined ? [] : [`--prompt=${prompt}`]),
    ],
    env: { SANDBOX_OPENCODE_CONFIG: configText(config), ...pipedPrompt(options) },
  };
}

/** OpenCode's own id for the provider brings its catalogue: limits, prices and the right SDK for each model. */
function providerFor({
  service,
  protocol,
  model,
  versionedUrl,
}: ModelChoice): [id: string, settings: object] {
  const settings = {
    options: { baseURL: versionedUrl, apiKey: INSIDE.placeholderKey },
    models: { [model]: {} },
  };
  if (service === "openai" && protocol === "chat")
    return ["compatible", { ...settings, npm: "@ai-sdk/openai-compatible" }];
  return [service === "gemini" ? "google" : service, settings];
}

/** OpenCode expands `{env:...}` and `{file:...}` anywhere in the text, before it parses it. */
function configText(config: object): string {
  return JSON.stringify(config).replace(/\{(?=env:|file:)/g, "\\u007b");
}
