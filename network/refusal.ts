import { shellQuote } from "../common/text.ts";
import { formatRule, type HostPort, WEB_PORTS } from "./rule.ts";

/**
 * The policy refuses a connection. `grant` is what the user would have to allow, or null if nothing
 * helps.
 */
export class Refused extends Error {
  readonly target: HostPort;
  readonly grant: HostPort | null;

  constructor(target: HostPort, reason: string, grant: HostPort | null = target) {
    super(reason);
    this.target = target;
    this.grant = grant;
  }
}

/** A refused connection, as the user and the agent hear of it. */
export interface Refusal extends HostPort {
  reason: string;
  /** The command that allows it, to be run on the host. */
  command?: string;
  /** All of the above in one line of ASCII. */
  message: string;
}

export function describeRefusal(
  { target, message: reason, grant }: Refused,
  sandbox: string,
): Refusal {
  const message = `sandbox refused ${formatRule(target)}: ${reason}.`;
  if (!grant) return { ...target, reason, message };
  const command = `sandbox allow ${shellQuote(shortestRule(grant))} --sandbox ${sandbox}`;
  const advice = `To allow it, run this on the host: ${command}`;
  return { ...target, reason, command, message: `${message} ${advice}` };
}

function shortestRule(target: HostPort): string {
  if (WEB_PORTS.includes(target.port)) return formatRule({ host: target.host });
  return formatRule(target);
}
