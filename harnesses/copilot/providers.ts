import {
  ANTHROPIC,
  bearer,
  chatService,
  OPENAI_CHAT,
  OPENROUTER,
  withSettings,
} from "../shared/providers.ts";
import type { Provider } from "../types.ts";

/** A Copilot plan. `GH_TOKEN` is not taken: most who set it do not mean it for this. */
export const GITHUB: Provider = {
  ...chatService("github-copilot", "COPILOT_API", "https://api.githubcopilot.com"),
  credentials: [bearer("COPILOT_GITHUB_TOKEN")],
  isUsable: (env) => !env.COPILOT_PROVIDER_BASE_URL,
};

/** The name of the provider that the user's `COPILOT_PROVIDER_*` variables describe. */
export const OWN_PROVIDER = "copilot-provider";

export const COPILOT_PROVIDERS = withSettings(
  [
    GITHUB,
    ownProvider("openai", OPENAI_CHAT, "authorization"),
    ownProvider("anthropic", ANTHROPIC, "x-api-key"),
    ANTHROPIC,
    OPENAI_CHAT,
    OPENROUTER,
  ],
  ["COPILOT_MODEL", /^COPILOT_PROVIDER_(MODEL_ID|WIRE_(MODEL|API)|MAX_(PROMPT|OUTPUT)_TOKENS)$/],
);

function ownProvider(type: string, { protocol, pathPrefix }: Provider, header: string): Provider {
  return {
    name: OWN_PROVIDER,
    protocol,
    pathPrefix,
    baseUrlVariable: "COPILOT_PROVIDER_BASE_URL",
    isUsable: (env) =>
      Boolean(env.COPILOT_PROVIDER_BASE_URL) && (env.COPILOT_PROVIDER_TYPE || "openai") === type,
    credentials: [
      bearer("COPILOT_PROVIDER_BEARER_TOKEN"),
      { variable: "COPILOT_PROVIDER_API_KEY", header },
    ],
    headerVariables: [{ variable: "COPILOT_PROVIDER_HEADERS", separator: /\r?\n|\\n/ }],
  };
}
