import { shellQuote } from "../common/text.ts";
import { formatRule, type HostPort, WEB_PORTS } from "./rule.ts";

/** The policy's answer no. `grant` is what the user would have to allow; nothing helps where it is null. */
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
  const command = grant
    ? `sandbox allow ${shellQuote(shortest(grant))} --sandbox ${sandbox}`
    : undefined;
  const advice = command ? ` To allow it, run this on the host: ${command}` : "";
  return {
    ...target,
    reason,
    command,
    message: `sandbox refused ${formatRule(target)}: ${reason}.${advice}`,
  };
}

function shortest({ host, port }: HostPort): string {
  return formatRule({ host, port: WEB_PORTS.includes(port) ? undefined : port });
}
