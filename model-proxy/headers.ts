import type { IncomingHttpHeaders, OutgoingHttpHeaders } from "node:http";
import { HOP_BY_HOP } from "../common/hop-by-hop.ts";
import { maskKey } from "./mask-key.ts";
import type { Upstream } from "./upstream.ts";

const CREDENTIALS = /^(authorization|cookie|(.*-)?api-key|x-amz-security-token)$/;
/** With these a gateway would let the agent choose another host, path or method for the user's key. */
const ROUTING =
  /^(host|forwarded|x-forwarded-.*|x-(original|rewrite)-ur[il]|.*-method(-override)?|.*-(url|host))$/;
/** The body is decoded and may be rewritten on its way in. */
const NOT_PASSED_IN = /^(content-length|content-encoding|set-cookie|alt-svc)$/;

/** The agent's headers, with the real key in place of whatever credentials it sent, unless it has a login. */
export function headersForUpstream(
  sent: IncomingHttpHeaders,
  { credential, ownLogin }: Upstream,
): OutgoingHttpHeaders {
  const kept = Object.entries(sent).filter(
    ([name]) => ![HOP_BY_HOP, CREDENTIALS, ROUTING].some((no) => no.test(name)),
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
  return headers;
}

/** The upstream's headers, with no trace of the key. */
export function headersForAgent(
  received: IncomingHttpHeaders,
  key: string | undefined,
): Record<string, string> {
  return Object.fromEntries(
    Object.entries(received)
      .filter(([name]) => !HOP_BY_HOP.test(name) && !NOT_PASSED_IN.test(name))
      .map(([name, value]) => [name, maskKey(String(value), key)]),
  );
}
