import { INSIDE } from "../../common/inside.ts";
import type { Protocol } from "../../mock-model/types.ts";
import type { LaunchOptions } from "../types.ts";

/** What an agent that can use many providers must be told. */
export interface ModelChoice {
  /** The provider's name. */
  service: string;
  protocol: Protocol;
  model: string;
  /** The host's model proxy, with the provider's path prefix. */
  baseUrl: string;
  /** The same with the API's version, for a client that adds none itself. */
  versionedUrl: string;
}

const VERSIONS: Readonly<Record<Protocol, string>> = {
  anthropic: "/v1",
  gemini: "/v1beta",
  chat: "/v1",
  responses: "/v1",
};

const DEFAULT_MODELS: Readonly<Record<string, string>> = {
  anthropic: "claude-sonnet-4-6",
  openai: "gpt-5.5",
  gemini: "gemini-3.1-pro-preview",
  openrouter: "anthropic/claude-sonnet-4.6",
  mistral: "mistral-medium-latest",
};

/**
 * The user's model, or else the provider's default. `defaults` has those of the agent's own vendor.
 */
export function chooseModel(
  { provider, model }: LaunchOptions,
  defaults: Record<string, string> = {},
): ModelChoice {
  const { name = "openai", protocol = "chat", pathPrefix = "/v1" } = provider ?? {};
  const chosen = model ?? defaults[name] ?? DEFAULT_MODELS[name] ?? "default";
  // OpenAI's reasoning models take tools only through Responses, which most compatible servers
  // lack.
  const needsResponses =
    protocol === "chat" && name !== "openrouter" && /^(gpt-[5-9]|o\d)/.test(chosen);
  return {
    service: name,
    protocol: needsResponses ? "responses" : protocol,
    model: chosen,
    baseUrl: INSIDE.modelUrl + pathPrefix,
    versionedUrl: INSIDE.modelUrl + VERSIONS[protocol],
  };
}
