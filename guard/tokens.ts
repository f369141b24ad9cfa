/**
 * `text` with each key or token that has a well-known format replaced by what `replace` gives.
 * A private key is replaced line by line, so no replaced value holds a newline, a quote or a space.
 */
export function replaceTokens(text: string, replace: (token: string) => string): string {
  function replaceIfReal(token: string): string {
    return looksReal(token) ? replace(token) : token;
  }
  return text
    .replace(PRIVATE_KEY, (block) => replaceKeyLines(block, replace))
    .replace(PREFIXED_TOKEN, (token: string, offset: number, whole: string) => {
      const before = whole.slice(Math.max(0, offset - 12), offset);
      return WORD_START.test(before) ? replaceIfReal(token) : token;
    })
    .replace(NAMED_TOKEN, (_, name: string, token: string) => name + replaceIfReal(token));
}

/** Whether `replaceTokens` would find anything. */
export function hasToken(text: string): boolean {
  return replaceTokens(text, () => "") !== text;
}

const PREFIXED_TOKEN = new RegExp(
  [
    /A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])/, // AWS
    /gh[pousr]_[A-Za-z0-9]{36,255}/, // GitHub
    /github_pat_\w{60,255}/,
    /glpat-[\w-]{20,300}/, // GitLab
    /sk-(?:ant|proj|svcacct|admin|or-v1)-[\w-]{32,300}/, // Anthropic, OpenAI, OpenRouter
    /sk-(?:[A-Za-z0-9]{48}|[a-f0-9]{32})(?![A-Za-z0-9])/, // OpenAI, DeepSeek, DashScope
    /(?:gsk_|xai-)[A-Za-z0-9]{48,100}/, // Groq, xAI
    /(?:[sr]k_live|whsec)_[A-Za-z0-9]{20,200}/, // Stripe
    /(?:xox[bpas]-\d{8,15}|xapp-\d)-[\w-]{20,150}/, // Slack
    /(?:npm|hf)_[A-Za-z0-9]{34,40}(?![A-Za-z0-9])/, // npm, Hugging Face
    /AIza[\w-]{35}(?![\w-])/, // Google
    /GOCSPX-[\w-]{28}/,
    /ya29\.[\w.-]{50,2000}/,
    /pypi-AgE[\w-]{50,500}/,
    /SG\.[\w-]{22}\.[\w-]{43}/, // SendGrid
    /do[opr]_v1_[a-f0-9]{64}/, // DigitalOcean
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);

/** What may stand before a token: no letter or digit, unless it ends `\n`, `%3D` or a colour. */
const WORD_START = /(?:^|[^A-Za-z0-9]|\\[nrt]|%[0-9A-F]{2}|\[[\d;]*[mK])$/;

/** Secrets with no prefix of their own, which only the text before them gives away. */
const NAMED_TOKEN =
  /(secret_?access_?key\\?["']?[ \t]{0,4}[=:][ \t]{0,4}\\?["']?)([A-Za-z0-9+/]{40})(?![\w+/])/gi;

/** From the first line of a private key up to the dashes of its last. */
const PRIVATE_KEY =
  /-----BEGIN [A-Z ]{0,12}PRIVATE KEY[A-Z ]{0,6}-----(?:(?!-----)[\s\S]){0,16000}/g;
const BASE64_RUN = /(?<!\\)[A-Za-z0-9+/=]{16,}/g;
const FULL_LINE = 60;

/** Code that only names a key's first line has no line of base64 after it, and is left alone. */
function replaceKeyLines(block: string, replace: (token: string) => string): string {
  let previousLineEnd: number | undefined;
  return block.replace(BASE64_RUN, (run: string, offset: number) => {
    const followsLine = previousLineEnd !== undefined && offset - previousLineEnd < 16;
    if (run.length < FULL_LINE && !followsLine) return run;
    previousLineEnd = offset + run.length;
    return replace(run);
  });
}

/** Samples in manuals repeat one character, say EXAMPLE, or are all lower-case words. */
function looksReal(token: string): boolean {
  return /[A-Z0-9]/.test(token.slice(4)) && !/^.{0,24}(.)\1{7}|EXAMPLE/.test(token);
}
