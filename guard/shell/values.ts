import { UNKNOWN } from "../facts.ts";

/**
 * Values are plain strings. A part that is not known carries a mark of where it came from, and the
 * mark travels with it through variables, pipes and files.
 */
export const DOWNLOADED = `${UNKNOWN}\uE001`;
export const DECODED = `${UNKNOWN}\uE002`;
export const ENVIRONMENT = `${UNKNOWN}\uE003`;
export const NOTHING = `${UNKNOWN}\uE004`;
/** Zeros, noise or `yes`, for as long as someone reads. */
export const ENDLESS = `${NOTHING}\uE004`;
/** What a socket that the shell opened delivers. */
export const CONNECTED = `${DOWNLOADED}\uE004`;

const ORIGINS = [DOWNLOADED, DECODED, ENVIRONMENT];

/**
 * What a program that we do not model makes of this input: something unknown, of the same origins.
 */
export function derivedFrom(input: string): string {
  return ORIGINS.filter((origin) => input.includes(origin)).join("") || UNKNOWN;
}

/** A variable that the command does not set. It may be empty. */
export function unsetVariable(name: string): string {
  return `${UNKNOWN}$${name}`;
}

export function isKnown(value: string): boolean {
  return !value.includes(UNKNOWN);
}

/** Removes the marks from outside text, so that it cannot forge one. */
export function withoutMarks(text: string): string {
  return text.replace(/[\uE000-\uE004]/g, "\uFFFD");
}

/**
 * A value for people and for rules: `$NAME` for an unset variable, and `…` for any other unknown
 * part.
 */
export function displayValue(value: string): string {
  if (isKnown(value)) return value;
  return value.replaceAll(`${UNKNOWN}$`, "$").replace(/[\uE000-\uE004]+/g, "…");
}

/** Resolves the backslash escapes of `printf`, `echo -e` and most languages' strings. */
export function unescaped(text: string): string {
  const named: Record<string, string> = { n: "\n", t: "\t", r: "\r" };
  return text.replace(
    /\\(?:x([\da-f]{1,2})|u([\da-f]{4})|0?([0-7]{1,3})|([ntr\\'"]))/gi,
    (_, hex, wide, octal, other) => {
      if (other) return named[other] ?? other;
      if (octal) return String.fromCharCode(Number.parseInt(octal, 8));
      return String.fromCharCode(Number.parseInt(hex ?? wide, 16));
    },
  );
}
