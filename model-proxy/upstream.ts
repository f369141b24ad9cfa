import { type SandboxError, usageError } from "../common/errors.ts";
import type { Env } from "../common/paths.ts";
import type { Credential, Provider } from "../harnesses/types.ts";

/** The one model service that a run talks to. */
export interface Upstream {
  provider: Provider;
  /** Takes the place of the provider's `pathPrefix`. */
  baseUrl: string;
  /** Absent for a service that needs no key, such as Ollama. */
  credential?: Credential & { value: string };
  /** The agent holds a login of its own, and its credentials pass as they are. */
  ownLogin?: boolean;
  /** The values of the provider's `settings`, for the agent's environment. */
  settings?: Record<string, string>;
}

/** The provider that the host's variables switch on, or else the first for which the host has a key or an address. */
export function resolveUpstream(providers: readonly Provider[], env: Env): Upstream {
  const switchedOn = providers.filter(
    ({ switchVariable: name }) => name && /^(1|true|yes|on)$/i.test(env[name] ?? ""),
  );
  const candidates = switchedOn.length > 0 ? switchedOn : providers;
  const first = candidates.find(
    (provider) => credentialOf(provider, env) || hasOwnAddress(provider, env),
  );
  if (!first) throw missingKey(candidates);
  // Two kinds of key may share one address.
  const keyed = candidates.find(
    (other) => other.baseUrlVariable === first.baseUrlVariable && credentialOf(other, env),
  );
  const provider = keyed ?? first;
  const credential = credentialOf(provider, env);
  const baseUrl = env[provider.baseUrlVariable]?.trim() || vendorUrl(provider, env);
  if (!baseUrl)
    throw usageError(`${credential?.variable} is set, but ${provider.baseUrlVariable} is not`);
  if (!/^https?:\/\//i.test(baseUrl) || !URL.canParse(baseUrl)) {
    throw usageError(`${provider.baseUrlVariable} is not an http or https URL`);
  }
  const settings = Object.fromEntries(
    (provider.settings ?? []).flatMap((name) => (env[name] ? [[name, env[name]]] : [])),
  );
  return { provider, baseUrl, credential, settings };
}

/** The mock model at `url`, standing in for `provider`. It is sent no key. */
export function mockUpstream(provider: Provider, url: string): Upstream {
  return { provider, baseUrl: url + provider.pathPrefix };
}

function credentialOf({ credentials }: Provider, env: Env): Upstream["credential"] {
  for (const credential of credentials) {
    const value = env[credential.variable]?.trim();
    if (!value) continue;
    if (/[^ -~]/.test(value))
      throw usageError(`${credential.variable} holds a character that no key has`);
    return { ...credential, value };
  }
  return undefined;
}

/** The vendor's own service always needs a key. Another address may not. */
function hasOwnAddress(provider: Provider, env: Env): boolean {
  const address = env[provider.baseUrlVariable]?.trim().replace(/\/$/, "");
  return Boolean(address) && address !== vendorUrl(provider, env);
}

function vendorUrl(provider: Provider, env: Env): string | undefined {
  return provider.locate?.(env) ?? provider.defaultBaseUrl;
}

function missingKey(providers: readonly Provider[]): SandboxError {
  const usual = providers.filter((provider, index) => index === 0 || !provider.switchVariable);
  const variables = [
    ...new Set(usual.flatMap(({ credentials }) => credentials[0]?.variable ?? [])),
  ];
  return usageError(
    `no model key: ${variables[0]} is not set`,
    `Set ${variables.join(" or ")}, or add --mock to try the agent with no key.`,
  );
}
