/**
 * The source of an expression for a whole word, from alternatives split by `|` in which `*` is any
 * text and `\*` a star.
 */
export function wildcard(pattern: string): string {
  const alternatives = pattern.split("|").map((item) =>
    item
      .split(/(?<!\\)\*+/)
      .map(literal)
      .join("[^]*"),
  );
  return `^(?:${alternatives.join("|")})$`;
}

function literal(text: string): string {
  return escapeRegex(text.replaceAll("\\*", "*"));
}

export function escapeRegex(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}
