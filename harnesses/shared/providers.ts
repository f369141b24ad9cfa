import { INSIDE } from "../../common/inside.ts";
import type { Credential, Provider } from "../types.ts";

export const ANTHROPIC: Provider = {
  name: "anthropic",
  protocol: "anthropic",
  baseUrlVariable: "ANTHROPIC_BASE_URL",
  defaultBaseUrl: "https://api.anthropic.com",
  pathPrefix: "",
  credentials: [
    { variable: "ANTHROPIC_API_KEY", header: "x-api-key" },
    // A gateway gets its own token, and not the key for Anthropic.
    { ...bearer("ANTHROPIC_AUTH_TOKEN"), isPreferred: (env) => isGateway(env.ANTHROPIC_BASE_URL) },
  ],
  headerVariables: [{ variable: "ANTHROPIC_CUSTOM_HEADERS", separator: /\r?\n/ }],
};

export const OPENAI_RESPONSES: Provider = {
  name: "openai",
  protocol: "responses",
  baseUrlVariable: "OPENAI_BASE_URL",
  defaultBaseUrl: "https://api.openai.com/v1",
  pathPrefix: "/v1",
  credentials: [bearer("OPENAI_API_KEY")],
  // OpenAI's SDKs read the names that end in `_ID`, and Codex those that do not.
  headerVariables: [
    { variable: "OPENAI_ORG_ID", header: "openai-organization" },
    { variable: "OPENAI_ORGANIZATION", header: "openai-organization" },
    { variable: "OPENAI_PROJECT_ID", header: "openai-project" },
    { variable: "OPENAI_PROJECT", header: "openai-project" },
    { variable: "OPENAI_CUSTOM_HEADERS", separator: /\r?\n/ },
  ],
};

/** With `OPENAI_BASE_URL`, also Ollama, vLLM and most gateways. */
export const OPENAI_CHAT: Provider = { ...OPENAI_RESPONSES, protocol: "chat" };

export const GEMINI: Provider = {
  name: "gemini",
  protocol: "gemini",
  baseUrlVariable: "GOOGLE_GEMINI_BASE_URL",
  defaultBaseUrl: "https://generativelanguage.googleapis.com",
  pathPrefix: "",
  credentials: [
    { variable: "GEMINI_API_KEY", header: "x-goog-api-key" },
    { variable: "GOOGLE_API_KEY", header: "x-goog-api-key" },
    {
      ...bearer("GEMINI_API_KEY"),
      isPreferred: (env) => env.GEMINI_API_KEY_AUTH_MECHANISM === "bearer",
    },
  ],
  // A comma starts a new header only before a name and a colon.
  headerVariables: [{ variable: "GEMINI_CLI_CUSTOM_HEADERS", separator: /,(?=\s*[^,:]+:)/ }],
};

export const OPENROUTER = chatService("openrouter", "OPENROUTER", "https://openrouter.ai/api/v1");

export const MISTRAL = chatService("mistral", "MISTRAL", "https://api.mistral.ai/v1");

/**
 * A Chat Completions service, with its key in `<prefix>_API_KEY` and another address in
 * `<prefix>_BASE_URL`.
 */
export function chatService(name: string, prefix: string, defaultBaseUrl: string): Provider {
  return {
    name,
    protocol: "chat",
    baseUrlVariable: `${prefix}_BASE_URL`,
    defaultBaseUrl,
    pathPrefix: "/v1",
    credentials: [bearer(`${prefix}_API_KEY`)],
  };
}

/**
 * These providers, for an agent that also reads these variables of the host. None may hold a
 * secret.
 */
export function withSettings(providers: Provider[], settings: (string | RegExp)[]): Provider[] {
  return providers.map((provider) => ({
    ...provider,
    settings: [...(provider.settings ?? []), ...settings],
  }));
}

/**
 * The provider's usual variables, set for inside: the host's proxy as its address, and the
 * placeholder as its key.
 */
export function placeholderVariables({
  baseUrlVariable,
  pathPrefix,
  credentials: [key],
}: Provider): Record<string, string> {
  return {
    [baseUrlVariable]: INSIDE.modelUrl + pathPrefix,
    ...(key && { [key.variable]: INSIDE.placeholderKey }),
  };
}

/** A key that is sent as a bearer token. */
export function bearer(variable: string): Credential {
  return { variable, header: "authorization" };
}

function isGateway(address = ""): boolean {
  return !/^(https:\/\/api\.anthropic\.com\/?)?$/.test(address.trim());
}
