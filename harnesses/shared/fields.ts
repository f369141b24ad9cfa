/**
 * A text field of a tool's arguments. A model can send anything, so any other value counts as
 * absent.
 */
export function textField(input: unknown, name: string): string | undefined {
  const value = field(input, name);
  return typeof value === "string" ? value : undefined;
}

export function field(input: unknown, name: string): unknown {
  return typeof input === "object" && input !== null
    ? (input as Record<string, unknown>)[name]
    : undefined;
}

/**
 * A conversation's id in a hook's payload. It comes from inside and ends up in a command that the
 * user may paste, so anything but one plain word counts as absent.
 */
export function sessionIdField(payload: unknown, name: string): string | undefined {
  return textField(payload, name)?.match(/^[a-z\d][\w.-]{0,127}$/i)?.[0];
}
