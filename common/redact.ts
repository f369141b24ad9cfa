export const REDACTED = "REDACTED";

const NAME = `(?:secret|token|passw(?:or)?d|passphrase|pwd|api[_-]?key|access[_-]?key|private[_-]?key|credential)`;
const VALUE = String.raw`(?:"[^"\n]*"?|'[^'\n]*'?|[^\s"'&;,]+)`;

/** Each keeps its first group. They hide more than the mask rules do, since a log loses little by it. */
const SETTINGS = [
  new RegExp(
    String.raw`((?:${NAME}|_key|_pass\b)[\w-]{0,30}\\?["']?[ \t]{0,4}[=:][ \t]{0,4}\\?)${VALUE}`,
    "gi",
  ),
  new RegExp(String.raw`(--[\w-]{0,30}${NAME}[ \t]{1,4})(?!-)${VALUE}`, "gi"),
  /((?:\bbearer|authorization:[ \t]{0,4}(?:basic|token))[ \t]{1,4})[\w.~+/=-]{6,}/gi,
  /(:\/\/[^\s:/@]{0,100}:)[^\s/@]{1,200}(?=@)/g,
  /(\s(?:-u|--user)[ =]?["']?[^\s:]{1,100}:)(?!\d+\s)\S+/g,
  new RegExp(
    String.raw`(\b(?:mysql\w*|mariadb|sshpass|docker login|redis-cli)\b[^\n|;]{0,200}?\s-[pa] ?)${VALUE}`,
    "g",
  ),
  /()\b(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|npm_|hf_|AIza|A[KS]IA|eyJ)[\w.-]{16,}/g,
  /()-----BEGIN [A-Z ]{0,20}PRIVATE KEY[\s\S]*/g,
];

/** Text for the log or the terminal, without what looks like a password, key or token. */
export function redact(text: string): string {
  return SETTINGS.reduce((rest, pattern) => rest.replace(pattern, `$1${REDACTED}`), text);
}
