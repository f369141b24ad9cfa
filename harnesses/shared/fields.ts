/** A text field of a tool's arguments. A model can send anything, so any other value counts as absent. */
export function textField(input: unknown, name: string): string | undefined {
  const value = field(input, name);
  return typeof value === "string" ? value : undefined;
}

export function field(input: unknown, name: string): unknown {
  return typeof input === "object" && input !== null
    ? (input as Record<string, unknown>)[name]
    : undefined;
}
