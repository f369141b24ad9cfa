import { INSIDE } from "../../common/inside.ts";
import { ANTHROPIC, BEDROCK, CLAUDE_SUBSCRIPTION, FOUNDRY, VERTEX } from "../shared/providers.ts";
import type { Provider } from "../types.ts";

/** What makes Claude Code speak as each provider expects, while it holds only the placeholder. */
const LOGINS = new Map<Provider, Record<string, string>>([
  [ANTHROPIC, { ANTHROPIC_API_KEY: INSIDE.placeholderKey }],
  [CLAUDE_SUBSCRIPTION, { CLAUDE_CODE_OAUTH_TOKEN: INSIDE.placeholderKey }],
  [BEDROCK, { CLAUDE_CODE_USE_BEDROCK: "1", AWS_BEARER_TOKEN_BEDROCK: INSIDE.placeholderKey }],
  [VERTEX, { CLAUDE_CODE_USE_VERTEX: "1", CLAUDE_CODE_SKIP_VERTEX_AUTH: "1" }],
  [FOUNDRY, { CLAUDE_CODE_USE_FOUNDRY: "1", ANTHROPIC_FOUNDRY_API_KEY: INSIDE.placeholderKey }],
]);

export const PROVIDERS = [...LOGINS.keys()];

/** Every provider's address is the host's proxy. */
export const ADDRESSES = Object.fromEntries(
  PROVIDERS.map(({ baseUrlVariable, pathPrefix }) => [
    baseUrlVariable,
    INSIDE.modelUrl + pathPrefix,
  ]),
);

export function providerEnv(provider: Provider = ANTHROPIC): Record<string, string> {
  return { ...ADDRESSES, ...LOGINS.get(provider) };
}
