/**
 * Shows control and direction characters as escapes, so that outside text cannot drive a terminal.
 */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, escapeCharacter);
}

/** Outside text as one printable line of at most `limit` characters. */
export function oneLine(text: string, limit = 200): string {
  const line = printable(text.slice(0, limit * 4).replace(/\s+/g, " ")).trim();
  return line.length > limit ? `${line.slice(0, limit - 1)}…` : line;
}

/** Quotes a word for a POSIX shell. */
export function shellQuote(word: string): string {
  return /^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** The known word that a misspelt one most likely stands for. */
export function closest(word: string, known: readonly string[]): string | undefined {
  const typed = word.toLowerCase().slice(0, 100);
  const [best] = known
    .map((candidate) => ({ candidate, distance: editDistance(typed, candidate.toLowerCase()) }))
    .sort((a, b) => a.distance - b.distance);
  const maxDistance = Math.min(typed.length - 1, Math.max(2, typed.length / 3));
  if (!best || best.distance > maxDistance) return undefined;
  return best.candidate;
}

function escapeCharacter(character: string): string {
  if (character === "\n" || character === "\t") return character;
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++) {
      const insertion = (next[j] ?? 0) + 1;
      const deletion = (row[j + 1] ?? 0) + 1;
      const substitution = (row[j] ?? 0) + Number(a[i] !== b[j]);
      next.push(Math.min(insertion, deletion, substitution));
    }
    row = next;
  }
  return row[b.length] ?? 0;
}
