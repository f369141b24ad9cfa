export type Json = Record<string, unknown>;

export function isRecord(value: unknown): value is Json {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function record(value: unknown): Json {
  return isRecord(value) ? value : {};
}

/** The objects in a list. A lone object counts as a list of one. */
export function records(value: unknown): Json[] {
  return [value].flat().filter(isRecord);
}

export function stringOf(value: unknown): string {
  return typeof value === "string" ? value : "";
}

/** The text of content that is a string or a list of parts. */
export function textOf(content: unknown): string {
  return Array.isArray(content)
    ? content.map((part) => stringOf(record(part).text)).join("\n")
    : stringOf(content);
}
