export const REDACTED = "REDACTED";

/** Text for a log or the terminal, without what looks like a password, key, cookie or token. */
export function redact(text: string): string {
  return PATTERNS.reduce((rest, pattern) => rest.replace(pattern, `$1${REDACTED}`), text);
}

const SECRET_NAME =
  "(?:secret|token|passw(?:or)?d|passphrase|pwd|api[_-]?key|access[_-]?key|private[_-]?key" +
  "|credential)";
/** Words that name a secret in a URL or a header, and something harmless in ordinary text. */
const SECRET_PARAMETER =
  "(?:key|sig|signature|auth|authorization|code|session|sessid|sessionid|sid|jwt|pass|pw|otp" +
  "|ticket|assertion|hmac|sas|verifier|saml(?:response|request))";
const SECRET_HEADER =
  "(?:cookie2?|authorization|-(?:key|auth|authentication|signature|session|jwt|assertion)" +
  "(?:-[a-z0-9]{1,20}){0,2})";
const VALUE = String.raw`(?:"[^"\n]*"?|'[^'\n]*'?|[^\s"'&;,]+)`;
/** A header's value runs to the end of the line, or to a quote that does not open a part of it. */
const HEADER_VALUE = String.raw`(?:="[^"\n]*"|=\\"[^"\n]*"|[^\r\n"'])+`;
const QUOTE = String.raw`(?:\\?["'])?`;

/**
 * Each pattern keeps its first group and hides the rest. They hide more than the placeholders for
 * the model do, because a log loses little by it.
 */
const PATTERNS = [
  // Cookie: a=b; c=d    "X-Functions-Key": "value"    Proxy-Authorization: Digest ...
  new RegExp(
    String.raw`(${SECRET_HEADER}${QUOTE}[ \t]{0,4}:[ \t]{0,4}${QUOTE})${HEADER_VALUE}`,
    "gi",
  ),
  // ?key=value    &X-Amz-Signature=value    ;jsessionid=value    -d 'code=value'
  new RegExp(
    String.raw`((?:[?&#;]|\\u0026|%3F|%26|\s(?:-[dF]|--data[a-z-]{0,12})[ =]["']?)` +
      String.raw`[\w.-]{0,30}?${SECRET_PARAMETER}(?:[_-]?id)?(?:=|%3D))[^\s"'&#]+`,
    "gi",
  ),
  // DB_PASSWORD=value    "token": "value"
  new RegExp(
    String.raw`((?:${SECRET_NAME}|_key|_pass\b|cookie)[\w-]{0,30}${QUOTE}[ \t]{0,4}[=:][ \t]{0,4}\\?)` +
      `(?!${REDACTED})${VALUE}`,
    "gi",
  ),
  // --api-key value    --cookie value
  new RegExp(
    String.raw`(--(?:[\w-]{0,30}(?:${SECRET_NAME}|bearer)|cookie|auth|pass)[ \t]{1,4})(?!-)${VALUE}`,
    "gi",
  ),
  /(\bbearer[ \t]{1,4})[\w.~+/=-]{6,}/gi,
  // scheme://user:password@host
  /(:\/\/[^\s:/@]{0,100}:)[^\s/@]{1,200}(?=@)/g,
  // -u user:password, but not docker's -u 1000:1000
  /(\s(?:-[uU]|--(?:proxy-)?user)[ =]?["']?[^\s:]{1,100}:)(?!\d+\s)\S+/g,
  // curl -b value
  new RegExp(
    String.raw`(\bcurl\b(?:[^\n|]|(?<=\\)\n){0,1000}?\s-[a-zA-Z]{0,6}b[ \t]{0,4})${VALUE}`,
    "g",
  ),
  // mysql -pvalue
  new RegExp(
    String.raw`(\b(?:mysql\w*|mariadb|sshpass|docker login|redis-cli)\b[^\n|;]{0,200}?\s-[pa] ?)${VALUE}`,
    "g",
  ),
  /()\b(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|npm_|hf_|AIza|A[KS]IA|eyJ)[\w.-]{16,}/g,
  /()-----BEGIN [A-Z ]{0,20}PRIVATE KEY[\s\S]*/g,
];
