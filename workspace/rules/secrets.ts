import { foldPath, nameOf } from "../fs/names.ts";

/** Files that are secret by their name alone. */
const SECRET_NAMES = [
  /^\.env([._ -].*|\d+)?$|^\.dev\.vars(\..+)?$|\.env\.(local|dev\w*|prod\w*|staging)$/,
  /^id_(rsa|dsa|ecdsa|ed25519)[\w-]*$/,
  /\.(env|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfstate|kubeconfig|keytab|ovpn)$/,
  /^([._]netrc|\.git-credentials|\.pgpass|\.pypirc|\.htpasswd|\.vault[-_](token|pass\w*)(\.txt)?)$/,
  /^(\.s3cfg|\.boto|\.dockercfg|kubeconfig|credentials\.tfrc\.json)$/,
  /^\.?(credentials|secrets?)$|^\.?(credentials|secrets?)([._-][\w.-]+)?\.(json|ya?ml|toml|ini|txt|properties|tfvars)$/,
  /^(client_secret|service[-_]?account).*\.json$/,
  /^(\.flaskenv|\.renviron|\.?env\.(local|prod\w*|staging)|\.dockerconfigjson|\.authinfo|\.token)$/,
  /^kubeconfig[._-]|accesskeys\.csv$/,
];
/** Names that often mean a secret, and often do not. Such a file goes in once it is committed. */
const LIKELY_NAMES = [
  /(^|[._-])(credentials|secrets?)([._-][\w.-]+)?\.(json|ya?ml|toml|ini|txt|csv|properties|tfvars)$/,
  /[._-](credentials|secrets)$/,
  /^(token|local\.settings)\.json$|^(key|keystore|sentry)\.properties$/,
];
/** Everything in these folders is secret. */
const CREDENTIAL_FOLDER = /(^|\/)\.(ssh|aws|azure|gnupg|kube|secrets|envs)\//;
/** In these, all but source code and documents is. */
const SECRETS_FOLDER = /(^|\/)(secrets|credentials)\/([^/]+\/){0,3}[^/]+$/;
const SOURCE_CODE =
  /\.([cm]?[jt]sx?|pyi?|go|rs|java|kts?|scala|rb|php|cs|swift|[ch](pp)?|cc|sh|tf|nix|exs?|vue|svelte|html|s?css|mdx?|rst|proto|snap)$|^\.git(keep|ignore)$/;
const TEMPLATE = /[._-](example|sample|template|tmpl|dist|defaults|schema)(\.|$)/;
/** What editors, file managers and people add to the name of a copy. */
const COPY_MARK =
  /(~|#|___jb_(tmp|old)___|[._-](bak|backup|bkp|old|orig|save|tmp|sw[a-p]|\d+)|[ _-]copy( \d+)?| \(\d+\))$/;

/** Files of settings that often hold a password beside much that is harmless. */
const SETTINGS_FILE =
  /(^|\/)(\.(npmrc|yarnrc(\.yml)?|envrc(\.\w+)?|terraformrc|my\.cnf|sentryclirc)|\.?mcp(_config)?\.json|auth\.json|(gradle|local)\.properties|pip\.conf|bunfig\.toml|opencode\.jsonc?|[^/]+\.tfvars(\.json)?|\.(claude|gemini|qwen|cursor|codex|vscode|docker|bundle|cargo)\/(settings|config|credentials)[^/]*)$/;

/** A key's first line followed by key material, so not code that merely mentions one. */
const PRIVATE_KEY =
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn]){0,8}(?:[A-Za-z0-9+/]{12}|Proc-Type|Version:)|client-key-data: {0,4}[\w+/]{20}|PuTTY-User-Key-File-\d: |AGE-SECRET-KEY-1[A-Z0-9]{50}/;
/** Tokens that their issuer's prefix gives away in any file. */
const TOKEN =
  /\b(?:gh[pousr]_[A-Za-z0-9]{36}|github_pat_\w{60}|glpat-[\w-]{20}|sk-(?:ant|proj|svcacct|or)-[\w-]{32}|[sr]k_live_\w{20}|xox[abpr]-\d[\w-]{20}|npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{40}|hf_[A-Za-z]{34}|GOCSPX-[\w-]{12}|1\/\/0[\w-]{40}|AKIA[A-Z2-7]{16}\b)[\w-]*/g;
const AWS_SECRET = /(aws_?secret_?(?:access_?)?key["']?\s{0,4}[=:]\s{0,4}["']?)[\w/+]{40}/gi;
/** In a file of settings: the password in a URL, a bearer token, and any value named as secret. */
const URL_PASSWORD = /(:\/\/[^\s:/@"']{0,100}:)(?!\$)[^\s/@"']{1,300}(?=@)/g;
const URL_TOKEN = /(https?:\/\/)(?!\$|git@)[\w.~-]{12,300}(?=@)/g;
const URL_KEY = /([?&](?:key|sig|auth)=)(?!\$)[^\s&"']+/gi;
/** Yarn 1 parts a name from its value with a space. */
const YARN_SETTING = /(_(?:authToken|auth|password)"?[ \t]+"?)(?![$=:])[^\s"]+/g;
const BEARER = /(\b(?:Bearer|Basic|Token) )(?!\$)[\w.~+/=-]{8,}/g;
const SECRET_SETTING =
  /((?:secret|token|pass(?:word|wd|phrase)?|pwd|[_-]key|(?:api|access|private)key|_pat\b|_auth|authident|"auth|oauth|credentials?)(?:[_-]\w{1,20})?["']?[ \t]{0,20}[=:][ \t]{0,20})("(?!\$)(?:[^"\\\n]|\\.)+"|'[^'\n]+'|(?!true\b|false\b|null\b|\d{1,7}\b)[^\s"'$[{,](?:[^\s,]|,(?![\s"']|$))*)/gi;
const SECRET_FLAG = /("--?[\w-]{0,30}(?:token|key|secret|password)",\s{0,40}")(?![$-])[^"\n]+/gi;

export const LEFT_OUT = "hidden-by-sandbox";

/**
 * Whether a file is secret whatever it holds: by its name, its folder, or as a copy of such a file.
 */
export function hasSecretName(path: string): boolean {
  if (isSurelySecret(path)) return true;
  const folded = foldPath(path);
  const names = originalNames(nameOf(folded));
  if (isTemplate(folded) || names.some((name) => SOURCE_CODE.test(name))) return false;
  if (SECRETS_FOLDER.test(folded)) return true;
  return names.some((name) => LIKELY_NAMES.some((pattern) => pattern.test(name)));
}

/** Whether a name leaves no doubt, so that the file stays out even if it is committed. */
export function isSurelySecret(path: string): boolean {
  const folded = foldPath(path);
  if (isTemplate(folded) || folded.endsWith(".d.ts")) return false;
  if (CREDENTIAL_FOLDER.test(folded)) return true;
  const names = originalNames(nameOf(folded));
  return names.some((name) => SECRET_NAMES.some((pattern) => pattern.test(name)));
}

/** Whether a name is one under which an editor writes a file, before it gives it the real one. */
export function isEditorDraft(path: string): boolean {
  return /^(\.goutputstream-\w{6}|sed\w{6})$|___jb_tmp___$/.test(nameOf(path));
}

/** Whether a file is meant to be shared, as `.env.example` is. */
export function isTemplate(path: string): boolean {
  return TEMPLATE.test(nameOf(path)) || /(^|\/)templates\/[^/]+\.ya?ml$/.test(path);
}

/**
 * What may be shown of a file's bytes: the same buffer if they hold no secret, a copy with each
 * secret left out, or `undefined` if the file is a key.
 */
export function withoutSecrets(path: string, bytes: Buffer): Buffer | undefined {
  // In this encoding every byte comes back as it was.
  const text = bytes.toString("latin1");
  if (PRIVATE_KEY.test(text)) return undefined;
  let shown = text.replace(TOKEN, LEFT_OUT);
  if (shown !== text || isSettingsFile(path)) shown = shown.replace(AWS_SECRET, `$1${LEFT_OUT}`);
  if (isSettingsFile(path)) shown = withoutPasswords(shown);
  return shown === text ? bytes : Buffer.from(shown, "latin1");
}

/** Whether one value, such as a setting of git's, holds a token or a password. */
export function holdsPassword(text: string): boolean {
  return withoutPasswords(text.replace(TOKEN, LEFT_OUT)) !== text;
}

/** Whether a file is of a kind in which passwords are looked for, and not only tokens and keys. */
export function isSettingsFile(path: string): boolean {
  const folded = foldPath(path);
  return !isTemplate(folded) && SETTINGS_FILE.test(withoutCopyMarks(folded));
}

function withoutPasswords(text: string): string {
  return text
    .replace(URL_PASSWORD, `$1${LEFT_OUT}`)
    .replace(URL_TOKEN, `$1${LEFT_OUT}`)
    .replace(URL_KEY, `$1${LEFT_OUT}`)
    .replace(YARN_SETTING, `$1${LEFT_OUT}`)
    .replace(BEARER, `$1${LEFT_OUT}`)
    .replace(SECRET_FLAG, `$1${LEFT_OUT}`)
    .replace(SECRET_SETTING, (_, name: string, value: string) => {
      const quote = /^["']/.exec(value)?.[0] ?? "";
      return name + quote + LEFT_OUT + quote;
    });
}

/** A name, and those of the files that it may be a backup, a copy or an editor's swap file of. */
function originalNames(name: string): string[] {
  const bare = withoutCopyMarks(name.replace(/^(\.?#|copy of )/, ""));
  if (bare === name) return [name];
  return [name, bare, bare.replace(/^\./, "")];
}

function withoutCopyMarks(name: string): string {
  let bare = name.replace(/( copy( \d+)?| \(\d+\)| \d+)(?=\.\w+$)/, "");
  while (COPY_MARK.test(bare)) bare = bare.replace(COPY_MARK, "");
  return bare;
}
