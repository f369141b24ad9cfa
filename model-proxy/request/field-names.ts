import type { JsonObject } from "../json.ts";

/**
 * One spelling for `file_uri`, `fileUri` and `FILE-URI`. Gemini takes the first two, and gateways
 * written in Go ignore case, by Unicode's rules.
 */
export function foldName(name: string): string {
  return name
    .toUpperCase()
    .toLowerCase()
    .replace(/[^a-z0-9]/g, "");
}

/** The value of a field, in whichever spelling the object has it. */
export function fieldOf(object: JsonObject, name: string): unknown {
  const wanted = foldName(name);
  return Object.entries(object).find(([key]) => foldName(key) === wanted)?.[1];
}

/** A copy of the object in which this field has this value and exactly this spelling. */
export function withField(object: JsonObject, name: string, value: unknown): JsonObject {
  const isOtherSpelling = (key: string): boolean =>
    key !== name && foldName(key) === foldName(name);
  const kept = Object.entries(object).filter(([key]) => !isOtherSpelling(key));
  return { ...Object.fromEntries(kept), [name]: value };
}
