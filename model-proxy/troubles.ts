import type { Upstream } from "./upstream.ts";

/** Agents wait for five minutes or more, and most say nothing meanwhile. */
export const STALL_SECONDS = 90;

/** What the user should hear of an upstream's status. Agents try these again for minutes, often in silence. */
export function troubleWith(status: number, { credential }: Upstream): string | undefined {
  if (status === 429) return "answered 429: a rate limit or a quota is used up";
  if (status >= 500) return `answered ${status}: it is overloaded or has a fault`;
  // The agent's own message would blame the placeholder.
  return status === 401 && credential
    ? `answered 401: it does not take the key in ${credential.variable}`
    : undefined;
}
