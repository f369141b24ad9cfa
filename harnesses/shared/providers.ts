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
    bearer("ANTHROPIC_AUTH_TOKEN"),
  ],
};

/** A Claude subscription, with the token that `claude setup-token` prints. It is for Claude Code alone. */
export const CLAUDE_SUBSCRIPTION: Provider = {
  ...ANTHROPIC,
  name: "claude-subscription",
  credentials: [bearer("CLAUDE_CODE_OAUTH_TOKEN")],
};

/** Each cloud has its own names for models, so its users choose theirs with these. */
const CLAUDE_MODELS = [
  "ANTHROPIC_MODEL",
  ...["OPUS", "SONNET", "HAIKU"].map((size) => `ANTHROPIC_DEFAULT_${size}_MODEL`),
];

export const BEDROCK: Provider = {
  name: "bedrock",
  protocol: "anthropic",
  switchVariable: "CLAUDE_CODE_USE_BEDROCK",
  baseUrlVariable: "ANTHROPIC_BEDROCK_BASE_URL",
  locate: (env) =>
    `https://bedrock-runtime.${env.AWS_REGION || env.AWS_DEFAULT_REGION || "us-east-1"}.amazonaws.com`,
  pathPrefix: "",
  credentials: [bearer("AWS_BEARER_TOKEN_BEDROCK")],
  settings: ["AWS_REGION", "AWS_DEFAULT_REGION", ...CLAUDE_MODELS],
};

export const VERTEX: Provider = {
  name: "vertex",
  protocol: "anthropic",
  switchVariable: "CLAUDE_CODE_USE_VERTEX",
  baseUrlVariable: "ANTHROPIC_VERTEX_BASE_URL",
  locate: (env) => `https://${vertexHost(env.CLOUD_ML_REGION || "us-east5")}/v1`,
  pathPrefix: "/v1",
  credentials: [bearer("CLOUDSDK_AUTH_ACCESS_TOKEN"), bearer("ANTHROPIC_AUTH_TOKEN")],
  settings: ["CLOUD_ML_REGION", "ANTHROPIC_VERTEX_PROJECT_ID", ...CLAUDE_MODELS],
};

export const FOUNDRY: Provider = {
  name: "foundry",
  protocol: "anthropic",
  switchVariable: "CLAUDE_CODE_USE_FOUNDRY",
  baseUrlVariable: "ANTHROPIC_FOUNDRY_BASE_URL",
  locate: ({ ANTHROPIC_FOUNDRY_RESOURCE: name }) =>
    name && `https://${name}.services.ai.azure.com/anthropic`,
  pathPrefix: "",
  credentials: [
    bearer("ANTHROPIC_FOUNDRY_AUTH_TOKEN"),
    { variable: "ANTHROPIC_FOUNDRY_API_KEY", header: "x-api-key" },
  ],
  settings: CLAUDE_MODELS,
};

export const OPENAI_RESPONSES: Provider = {
  name: "openai",
  protocol: "responses",
  baseUrlVariable: "OPENAI_BASE_URL",
  defaultBaseUrl: "https://api.openai.com/v1",
  pathPrefix: "/v1",
  credentials: [bearer("OPENAI_API_KEY")],
};

/** With `OPENAI_BASE_URL`, also Ollama, vLLM and most gateways. */
export const OPENAI_CHAT: Provider = { ...OPENAI_RESPONSES, protocol: "chat" };

export const GEMINI: Provider = {
  name: "gemini",
  protocol: "gemini",
  baseUrlVariable: "GOOGLE_GEMINI_BASE_URL",
  defaultBaseUrl: "https://generativelanguage.googleapis.com",
  pathPrefix: "",
  credentials: ["GEMINI_API_KEY", "GOOGLE_API_KEY"].map((variable) => ({
    variable,
    header: "x-goog-api-key",
  })),
};

export const OPENROUTER = chatService("openrouter", "OPENROUTER", "https://openrouter.ai/api/v1");

export const MISTRAL = chatService("mistral", "MISTRAL", "https://api.mistral.ai/v1");

/** A Chat Completions service, with its key in `<prefix>_API_KEY` and another address in `<prefix>_BASE_URL`. */
export function chatService(name: string, prefix: string, defaultBaseUrl: string): Provider {
  const credentials = [bearer(`${prefix}_API_KEY`)];
  return {
    ...OPENAI_CHAT,
    name,
    baseUrlVariable: `${prefix}_BASE_URL`,
    defaultBaseUrl,
    credentials,
  };
}

/** The provider's usual variables, set for inside: the host's proxy as its address, and the placeholder as its key. */
export function variablesFor({
  baseUrlVariable,
  pathPrefix,
  credentials: [key],
}: Provider): Record<string, string> {
  return {
    [baseUrlVariable]: INSIDE.modelUrl + pathPrefix,
    ...(key && { [key.variable]: INSIDE.placeholderKey }),
  };
}

function bearer(variable: string): Credential {
  return { variable, header: "authorization" };
}

function vertexHost(region: string): string {
  if (region === "global") return "aiplatform.googleapis.com";
  return region.includes("-")
    ? `${region}-aiplatform.googleapis.com`
    : `aiplatform.${region}.rep.googleapis.com`;
}
