import type { IncomingHttpHeaders, OutgoingHttpHeaders } from "node:http";
import { hideFromDebugLog } from "../common/debug.ts";
import { usageError } from "../common/errors.ts";
import { HOP_BY_HOP } from "../common/hop-by-hop.ts";
import type { Env } from "../common/paths.ts";
import type { HeaderVariable, Provider } from "../harnesses/types.ts";
import { maskKey } from "./mask-key.ts";
import type { Upstream } from "./upstream.ts";

const CREDENTIALS = /^(authorization|cookie|(.*-)?api-key|x-amz-security-token)$/;
/**
 * With these a gateway would let the agent choose another host, path or method for the user's key.
 */
const ROUTING =
  /^(host|forwarded|x-forwarded-.*|x-(original|rewrite)-ur[il]|.*-method(-override)?|.*-(url|host))$/;
/** The body is decoded and may be rewritten on its way in. */
const NOT_PASSED_IN = /^(content-length|content-encoding|set-cookie|alt-svc)$/;
/** The proxy sets these itself. */
const FRAMING = /^(host|content-(length|encoding|type)|accept-encoding)$/;
/** Lists of features, to which the user's values are added. */
const FEATURE_LIST = /^(anthropic|openai)-beta$/;

/**
 * The agent's headers, with the real key in place of whatever credentials it sent, unless it has a
 * login. The user's custom headers come last, and win.
 */
export function headersForUpstream(
  sent: IncomingHttpHeaders,
  upstream: Upstream,
): OutgoingHttpHeaders {
  const { credential, ownLogin, headers: custom = {} } = upstream;
  const kept = Object.entries(sent).filter(
    ([name]) => ![HOP_BY_HOP, CREDENTIALS, ROUTING].some((dropped) => dropped.test(name)),
  );
  const headers: OutgoingHttpHeaders = {
    ...Object.fromEntries(kept),
    "accept-encoding": "identity",
  };
  if (ownLogin && sent.authorization) headers.authorization = sent.authorization;
  if (credential) {
    const { header, value } = credential;
    headers[header] = header === "authorization" ? `Bearer ${value}` : value;
  }
  for (const [name, value] of Object.entries(custom)) {
    const joinsList = FEATURE_LIST.test(name) && headers[name] !== undefined;
    headers[name] = joinsList ? `${headers[name]},${value}` : value;
  }
  return headers;
}

/**
 * The upstream's headers, with no trace of these secrets, and none that repeats a custom header.
 */
export function headersForAgent(
  received: IncomingHttpHeaders,
  { headers: custom = {} }: Upstream,
  secrets: string[],
): Record<string, string> {
  return Object.fromEntries(
    Object.entries(received)
      .filter(([name]) => !HOP_BY_HOP.test(name) && !NOT_PASSED_IN.test(name))
      .filter(([name]) => !Object.hasOwn(custom, name))
      .map(([name, value]) => [name, secrets.reduce(maskKey, String(value))]),
  );
}

/**
 * The values of the custom headers that a reply must not repeat. As with keys, a short one is left
 * alone, since it also occurs in what a model writes.
 */
export function headerValuesToMask({ headers = {} }: Upstream, status: number): string[] {
  const minLength = status < 300 ? 20 : 8;
  return Object.entries(headers)
    .filter(([name]) => !FEATURE_LIST.test(name))
    .map(([, value]) => withoutScheme(value))
    .filter((value) => value.length >= minLength);
}

/**
 * The headers that the host's variables ask for. An error names the variable, and never a value.
 */
export function readCustomHeaders(
  { headerVariables = [] }: Provider,
  env: Env,
): Record<string, string> {
  const headers = new Map<string, string>();
  for (const source of headerVariables) {
    const { variable } = source;
    for (const line of headerLines(source, env[variable]?.trim() ?? "")) {
      const [, name, value] = /^([\w!#$%&'*+.^`|~-]+)[ \t]*:[ \t]*([ -~]*)$/.exec(line) ?? [];
      if (name === undefined || value === undefined) {
        throw usageError(
          `${variable} holds something that is not a header`,
          'Write each as "Name: value", in ASCII.',
        );
      }
      const lowerName = name.toLowerCase();
      if (FRAMING.test(lowerName) || HOP_BY_HOP.test(lowerName)) {
        throw usageError(
          `${variable} sets ${lowerName}, which the proxy sets itself`,
          "Take it out.",
        );
      }
      hideFromDebugLog(withoutScheme(value));
      headers.set(lowerName, value);
    }
  }
  return Object.fromEntries(headers);
}

function headerLines(source: HeaderVariable, text: string): string[] {
  if (text === "") return [];
  if ("header" in source) return [`${source.header}: ${text}`];
  return text
    .split(source.separator)
    .map((line) => line.trim())
    .filter(Boolean);
}

function withoutScheme(value: string): string {
  return value.replace(/^(bearer|basic) +/i, "");
}
