export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function asObject(value: unknown): JsonObject {
  return isObject(value) ? value : {};
}

/** The objects in a list. A lone object counts as a list of one. */
export function objectsIn(value: unknown): JsonObject[] {
  return [value].flat().filter(isObject);
}

export function asString(value: unknown): string {
  return typeof value === "string" ? value : "";
}

/** The text of content that is a string or a list of parts. */
export function contentText(content: unknown): string {
  if (!Array.isArray(content)) return asString(content);
  return content.map((part) => asString(asObject(part).text)).join("\n");
}

/** Content that is a string or a list of parts, with `text` added as a part of this `type`. */
export function withParagraph(content: unknown, text: string, type: string): unknown {
  if (Array.isArray(content)) return [...content, { type, text }];
  return `${asString(content)}\n\n${text}`.trimStart();
}
