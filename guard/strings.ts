import { LimitError } from "./facts.ts";

export const MAX_PAYLOAD = 16 * 1024 * 1024;

/** Every string in a JSON value, at any depth. */
export function stringsOf(value: unknown): string[] {
  const strings: string[] = [];
  const pending = [value];
  for (let index = 0; index < pending.length; index++) {
    const item = pending[index];
    if (typeof item === "string") strings.push(item);
    else if (typeof item === "object" && item !== null)
      for (const child of Object.values(item)) pending.push(child);
    if (pending.length > MAX_PAYLOAD / 4)
      throw new LimitError("Its arguments hold too many values.");
  }
  return strings;
}

/** A copy of a JSON value with `change` applied to each string. */
export function mapStrings(value: unknown, change: (text: string) => string): unknown {
  return JSON.parse(JSON.stringify(value), (_, item) =>
    typeof item === "string" ? change(item) : item,
  );
}
