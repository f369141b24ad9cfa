import { expect, it } from "vitest";
import {
  CLAUDE_API as ANTHROPIC,
  CLAUDE_PROVIDERS,
  CLAUDE_SUBSCRIPTION,
} from "../../harnesses/claudecode/providers.ts";
import { resolveUpstream } from "../../model-proxy/upstream.ts";

const resolve = (env) => resolveUpstream(CLAUDE_PROVIDERS, env);
const LOCAL = "http://127.0.0.1:11434";

it.each([
  [{ ANTHROPIC_API_KEY: " k\r\n" }, { credential: { header: "x-api-key", value: "k" } }],
  [
    { ANTHROPIC_API_KEY: "", ANTHROPIC_AUTH_TOKEN: "t" },
    { credential: { header: "authorization", value: "t" } },
  ],
  [
    { ANTHROPIC_BASE_URL: LOCAL, AWS_BEARER_TOKEN_BEDROCK: "b" },
    { baseUrl: LOCAL, credential: undefined },
  ],
  [
    { ANTHROPIC_BASE_URL: LOCAL, CLAUDE_CODE_OAUTH_TOKEN: "o" },
    { baseUrl: LOCAL, provider: CLAUDE_SUBSCRIPTION },
  ],
  [
    { ANTHROPIC_API_KEY: "k", CLAUDE_CODE_USE_BEDROCK: "0", AWS_BEARER_TOKEN_BEDROCK: "b" },
    { provider: ANTHROPIC },
  ],
  [
    {
      ANTHROPIC_API_KEY: "k",
      CLAUDE_CODE_USE_BEDROCK: "1",
      AWS_BEARER_TOKEN_BEDROCK: "b",
      AWS_REGION: "eu-west-1",
    },
    {
      baseUrl: "https://bedrock-runtime.eu-west-1.amazonaws.com",
      settings: { AWS_REGION: "eu-west-1" },
    },
  ],
  [
    { CLOUDSDK_AUTH_ACCESS_TOKEN: "g", CLOUD_ML_REGION: "global" },
    { baseUrl: "https://aiplatform.googleapis.com/v1" },
  ],
  [
    { ANTHROPIC_FOUNDRY_API_KEY: "f", ANTHROPIC_FOUNDRY_RESOURCE: "r" },
    { baseUrl: "https://r.services.ai.azure.com/anthropic" },
  ],
])("resolves %j", (env, upstream) => {
  expect(resolve(env)).toMatchObject(upstream);
});

it("names the missing key and --mock", () => {
  const fix =
    "Set ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN, or add --mock to try the agent with no key.";
  expect(() => resolve({})).toThrow(expect.objectContaining({ exitCode: 2, fix }));
});

it.each([
  [{ ANTHROPIC_BASE_URL: `${ANTHROPIC.defaultBaseUrl}/` }, "ANTHROPIC_API_KEY is not set"],
  [
    { ANTHROPIC_API_KEY: "k", CLAUDE_CODE_USE_BEDROCK: "true" },
    "AWS_BEARER_TOKEN_BEDROCK is not set",
  ],
  [{ ANTHROPIC_FOUNDRY_API_KEY: "f" }, "ANTHROPIC_FOUNDRY_BASE_URL is not"],
  [{ ANTHROPIC_BASE_URL: "localhost:11434" }, "not an http or https URL"],
  [{ ANTHROPIC_API_KEY: "k\nx-other: 1" }, "ANTHROPIC_API_KEY holds a character"],
])("refuses %j", (env, message) => {
  expect(() => resolve(env)).toThrow(message);
});
