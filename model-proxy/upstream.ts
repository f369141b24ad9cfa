import { hideFromDebugLog } from "../common/debug.ts";
import { type SandboxError, usageError } from "../common/errors.ts";
import type { Env } from "../common/paths.ts";
import { redact } from "../common/redact.ts";
import type { Credential, Provider } from "../harnesses/types.ts";
import { readCustomHeaders } from "./headers.ts";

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
  /** The user's custom headers, by their names in lower case. They never enter the sandbox. */
  headers?: Record<string, string>;
}

const SECRET_NAME = /KEY|TOKEN$|SECRET|PASSWORD|CREDENTIAL/i;
/**
 * A shorter value is a stand-in for a local model, and would be found inside many a model's name.
 */
const MIN_SECRET_LENGTH = 12;
/**
 * One line of text, without the characters with which an agent's settings name a file or a
 * variable.
 */
const PLAIN_SETTING = /^[^\p{C}$`{}]{1,2048}$/u;

/**
 * Chooses the provider that the host's variables switch on, or else the first for which the host
 * has a key or an address.
 */
export function resolveUpstream(providers: readonly Provider[], env: Env): Upstream {
  const usable = providers.filter((provider) => provider.isUsable?.(env) ?? true);
  const switchedOn = usable.filter((provider) => isSwitchedOn(provider, env));
  const candidates = switchedOn.length > 0 ? switchedOn : usable;
  const first = candidates.find(
    (provider) => findCredential(provider, env) || hasOwnAddress(provider, env),
  );
  if (!first) throw missingKeyError(candidates);
  // Two kinds of key may share one address.
  const keyed = candidates.find(
    (other) => other.baseUrlVariable === first.baseUrlVariable && findCredential(other, env),
  );
  return upstreamOf(keyed ?? first, env);
}

/** Reads this provider's address, key, settings and custom headers from the host's variables. */
export function upstreamOf(provider: Provider, env: Env): Upstream {
  const credential = findCredential(provider, env);
  const baseUrl = env[provider.baseUrlVariable]?.trim() || vendorUrl(provider, env);
  if (!baseUrl) {
    throw usageError(`${credential?.variable} is set, but ${provider.baseUrlVariable} is not`);
  }
  if (!/^https?:\/\//i.test(baseUrl) || !URL.canParse(baseUrl)) {
    throw usageError(`${provider.baseUrlVariable} is not an http or https URL`);
  }
  const headers = readCustomHeaders(provider, env);
  return { provider, baseUrl, credential, headers, settings: readSettings(provider, env) };
}

/** The mock model at `url`, standing in for `provider`. It is sent no key. */
export function mockUpstream(provider: Provider, url: string): Upstream {
  return { provider, baseUrl: url + provider.pathPrefix };
}

function isSwitchedOn({ switchVariable }: Provider, env: Env): boolean {
  return switchVariable !== undefined && /^(1|true|yes|on)$/i.test(env[switchVariable] ?? "");
}

function findCredential({ credentials }: Provider, env: Env): Upstream["credential"] {
  const preferred = credentials.filter((credential) => credential.isPreferred?.(env));
  for (const { variable, header } of [...preferred, ...credentials]) {
    const value = env[variable]?.trim();
    if (!value) continue;
    hideFromDebugLog(value);
    if (/[^ -~]/.test(value)) throw usageError(`${variable} holds a character that no key has`);
    return { variable, header, value };
  }
  return undefined;
}

/** The host's variables that go inside. Throws on one that holds a secret or is not plain text. */
function readSettings({ settings: wanted = [] }: Provider, env: Env): Record<string, string> {
  const secrets = Object.keys(env)
    .filter((name) => SECRET_NAME.test(name))
    .map((name) => env[name]?.trim() ?? "")
    .filter((value) => value.length >= MIN_SECRET_LENGTH);
  const settings: Record<string, string> = {};
  for (const name of Object.keys(env)) {
    const value = env[name]?.trim();
    if (!value || !wanted.some((pattern) => matchesName(pattern, name))) continue;
    const fix = "Correct it, or unset it.";
    if (redact(value) !== value || secrets.some((secret) => value.includes(secret))) {
      throw usageError(`${name} would go into the sandbox, and seems to hold a secret`, fix);
    }
    if (!PLAIN_SETTING.test(value)) throw usageError(`${name} is not one line of plain text`, fix);
    settings[name] = value;
  }
  return settings;
}

function matchesName(pattern: string | RegExp, name: string): boolean {
  return typeof pattern === "string" ? pattern === name : pattern.test(name);
}

/** The vendor's own service always needs a key. Another address may not. */
function hasOwnAddress(provider: Provider, env: Env): boolean {
  const address = env[provider.baseUrlVariable]?.trim().replace(/\/$/, "");
  return Boolean(address) && address !== vendorUrl(provider, env);
}

function vendorUrl(provider: Provider, env: Env): string | undefined {
  return provider.locate?.(env) ?? provider.defaultBaseUrl;
}

function missingKeyError(providers: readonly Provider[]): SandboxError {
  const usual = providers.filter((provider, index) => index === 0 || !provider.switchVariable);
  const variables = [
    ...new Set(usual.flatMap(({ credentials }) => credentials[0]?.variable ?? [])),
  ];
  return usageError(
    `no model key: ${variables[0]} is not set`,
    `Set ${variables.join(" or ")}, or add --mock to try the agent with no key.`,
  );
}
