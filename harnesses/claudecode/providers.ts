import { INSIDE } from "../../common/inside.ts";
import type { Login } from "../shared/personal.ts";
import { ANTHROPIC, bearer } from "../shared/providers.ts";
import type { Provider } from "../types.ts";

/** Its variables for models, betas and limits. None holds a secret, a path or a command. */
const MODEL_SETTINGS = [
  /^ANTHROPIC_((DEFAULT_|SMALL_FAST_)?MODEL|BETAS)$/,
  /^ANTHROPIC_(DEFAULT_[A-Z]+_MODEL|CUSTOM_MODEL_OPTION)(_(NAME|DESCRIPTION|SUPPORTED_CAPABILITIES))?$/,
  /^CLAUDE_CODE_(SUBAGENT_MODEL|EFFORT_LEVEL|ATTRIBUTION_HEADER|AUTO_COMPACT_WINDOW)$/,
  /^CLAUDE_CODE_MAX_(OUTPUT_TOKENS|CONTEXT_TOKENS|RETRIES)$/,
  /^CLAUDE_CODE_DISABLE_(EXPERIMENTAL_BETAS|1M_CONTEXT|(ADAPTIVE_)?THINKING|NONSTREAMING_FALLBACK)$/,
  /^CLAUDE_CODE_ENABLE_(GATEWAY_MODEL_DISCOVERY|FINE_GRAINED_TOOL_STREAMING)$/,
  /^(DISABLE|ENABLE)_PROMPT_CACHING(_[A-Z\d]+)*$/,
  /^(DISABLE_INTERLEAVED_THINKING|ENABLE_TOOL_SEARCH|MAX_THINKING_TOKENS|API_TIMEOUT_MS)$/,
];

/** Anthropic's API or a gateway. Claude Code takes the token before the key at any address. */
export const CLAUDE_API: Provider = {
  ...ANTHROPIC,
  credentials: [
    { variable: "ANTHROPIC_API_KEY", header: "x-api-key" },
    { ...bearer("ANTHROPIC_AUTH_TOKEN"), isPreferred: () => true },
  ],
  settings: MODEL_SETTINGS,
};

/** A Claude subscription, with the token that `claude setup-token` prints. */
export const CLAUDE_SUBSCRIPTION: Provider = {
  ...CLAUDE_API,
  name: "claude-subscription",
  credentials: [bearer("CLAUDE_CODE_OAUTH_TOKEN")],
};

const BEDROCK: Provider = {
  name: "bedrock",
  protocol: "anthropic",
  switchVariable: "CLAUDE_CODE_USE_BEDROCK",
  baseUrlVariable: "ANTHROPIC_BEDROCK_BASE_URL",
  locate: (env) =>
    `https://bedrock-runtime.${env.AWS_REGION || env.AWS_DEFAULT_REGION || "us-east-1"}.amazonaws.com`,
  pathPrefix: "",
  credentials: [bearer("AWS_BEARER_TOKEN_BEDROCK")],
  headerVariables: ANTHROPIC.headerVariables,
  settings: [
    "AWS_REGION",
    "AWS_DEFAULT_REGION",
    "ANTHROPIC_BEDROCK_REGION_PREFIX",
    ...MODEL_SETTINGS,
  ],
};

const VERTEX: Provider = {
  name: "vertex",
  protocol: "anthropic",
  switchVariable: "CLAUDE_CODE_USE_VERTEX",
  baseUrlVariable: "ANTHROPIC_VERTEX_BASE_URL",
  locate: (env) => `https://${vertexHost(env.CLOUD_ML_REGION || "us-east5")}/v1`,
  pathPrefix: "/v1",
  credentials: [
    bearer("CLOUDSDK_AUTH_ACCESS_TOKEN"),
    {
      ...bearer("ANTHROPIC_AUTH_TOKEN"),
      isPreferred: (env) => Boolean(env.CLAUDE_CODE_SKIP_VERTEX_AUTH),
    },
  ],
  headerVariables: ANTHROPIC.headerVariables,
  settings: [
    "CLOUD_ML_REGION",
    /^VERTEX_REGION_CLAUDE_\w+$/,
    "ANTHROPIC_VERTEX_PROJECT_ID",
    ...MODEL_SETTINGS,
  ],
};

const FOUNDRY: Provider = {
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
  headerVariables: ANTHROPIC.headerVariables,
  settings: MODEL_SETTINGS,
};

/** Its `/login`, for a Claude subscription. */
export const CLAUDE_LOGIN: Login = {
  file: ".claude/.credentials.json",
  folderVariable: "CLAUDE_SECURESTORAGE_CONFIG_DIR",
  provider: { ...CLAUDE_API, name: "claude-login", credentials: [] },
  // The first gives out tokens, and the second says which plan they are for.
  hosts: ["platform.claude.com", "api.anthropic.com"],
  how: "type /login, open the address that it shows, and paste the code",
};

/** What makes Claude Code speak as each provider expects, while it holds only the placeholder. */
const PLACEHOLDER_VARIABLES = new Map<Provider, Record<string, string>>([
  [CLAUDE_API, { ANTHROPIC_API_KEY: INSIDE.placeholderKey }],
  [CLAUDE_SUBSCRIPTION, { CLAUDE_CODE_OAUTH_TOKEN: INSIDE.placeholderKey }],
  [BEDROCK, { CLAUDE_CODE_USE_BEDROCK: "1", AWS_BEARER_TOKEN_BEDROCK: INSIDE.placeholderKey }],
  [VERTEX, { CLAUDE_CODE_USE_VERTEX: "1", CLAUDE_CODE_SKIP_VERTEX_AUTH: "1" }],
  [FOUNDRY, { CLAUDE_CODE_USE_FOUNDRY: "1", ANTHROPIC_FOUNDRY_API_KEY: INSIDE.placeholderKey }],
]);

export const CLAUDE_PROVIDERS = [...PLACEHOLDER_VARIABLES.keys()];

/** Every provider's address is the host's proxy. */
export const PROXY_ADDRESSES = Object.fromEntries(
  CLAUDE_PROVIDERS.map(({ baseUrlVariable, pathPrefix }) => [
    baseUrlVariable,
    INSIDE.modelUrl + pathPrefix,
  ]),
);

export function providerEnv(provider: Provider = CLAUDE_API): Record<string, string> {
  return { ...PROXY_ADDRESSES, ...PLACEHOLDER_VARIABLES.get(provider) };
}

function vertexHost(region: string): string {
  if (region === "global") return "aiplatform.googleapis.com";
  return region.includes("-")
    ? `${region}-aiplatform.googleapis.com`
    : `aiplatform.${region}.rep.googleapis.com`;
}
