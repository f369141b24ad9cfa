import createDebug from "debug";
import { messageOf } from "./errors.ts";
import { REDACTED, redact } from "./redact.ts";
import { printable } from "./text.ts";

/** Writes one line to stderr under `--debug` or `DEBUG=sandbox:*`, with its secrets left out. */
export interface DebugLog {
  (message: string): void;
  /** Makes a handler for an error that changes nothing: it logs "WHAT: ERROR" and goes on. */
  dropped(what: string): (error: unknown) => undefined;
}

/** The debug log named `sandbox:AREA`. */
export function debugLog(area: string): DebugLog {
  const write = createDebug(`sandbox:${area}`);
  function log(message: string): void {
    if (write.enabled) write("%s", printable(withoutSecrets(message)));
  }
  log.dropped = (what: string) => (error: unknown) => {
    log(`${what}: ${messageOf(error)}`);
    return undefined;
  };
  return log;
}

/** Turns every debug log on, here and in the processes that inherit this one's environment. */
export function enableDebugLog(): void {
  createDebug.enable([process.env.DEBUG, "sandbox:*"].filter(Boolean).join(","));
}

/** A shorter value would be found inside many a harmless word. */
const MIN_SECRET_LENGTH = 8;
const knownSecrets = new Set<string>();

/** Keeps a value out of the debug log, whether or not it looks like a secret. */
export function hideFromDebugLog(value: string): void {
  if (value.length >= MIN_SECRET_LENGTH) knownSecrets.add(value);
}

function withoutSecrets(message: string): string {
  let text = message;
  for (const secret of knownSecrets) text = text.replaceAll(secret, REDACTED);
  return redact(text);
}
