import { spawnSync } from "node:child_process";
import { gitEnv } from "./run.ts";

/** A key as git prints it, such as `remote.origin.url`, and its value. */
export type Setting = [key: string, value: string];

/** Settings that neither name a program nor lead git to another file. */
const HARMLESS = [
  /^core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks)$/,
  /^core\.(autocrlf|eol|safecrlf|quotepath|sparsecheckout|sparsecheckoutcone|untrackedcache)$/,
  /^extensions\.(objectformat|refstorage|worktreeconfig|relativeworktrees)$/,
  /^(user\.(name|email)|init\.defaultbranch|pull\.(rebase|ff)|push\.(default|autosetupremote)|fetch\.prune)$/,
  /^((commit|tag)\.gpgsign|gc\.auto|index\.sparse|lfs\.repositoryformatversion|submodule\.(.+\.)?active)$/,
  /^branch\..+\.(merge|rebase|description|vscode-merge-base|gh-merge-base|github-pr-[\w-]+)$/,
  /^remote\..+\.(fetch|push|tagopt|prune|gh-resolved)$/,
];
const ADDRESS = /^((remote|submodule)\..+\.(url|pushurl)|branch\..+\.(remote|pushremote))$/;

/** The settings in a config file's text, without following includes. Git does the parsing, so the two cannot differ. */
export function parseConfig(text: string): Setting[] | undefined {
  const { status, stdout } = spawnSync(
    "git",
    ["config", "--file", "-", "--no-includes", "--list", "-z"],
    {
      cwd: "/",
      env: gitEnv([]),
      input: text,
      encoding: "utf8",
      maxBuffer: 64 << 20,
    },
  );
  if (status !== 0) return undefined;
  return stdout
    .split("\0")
    .filter(Boolean)
    .map((line): Setting => {
      const [key = "", ...value] = line.split("\n");
      return [key, value.length > 0 ? value.join("\n") : "true"];
    });
}

export function formatConfig(settings: readonly Setting[]): string {
  const quote = (text: string): string =>
    `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  return settings
    .map(([key, value]) => {
      const [section, ...middle] = key.split(".");
      const name = middle.pop();
      return `[${section}${middle.length > 0 ? ` ${quote(middle.join("."))}` : ""}]\n\t${name} = ${quote(value)}\n`;
    })
    .join("");
}

export function isHarmless([key, value]: Setting): boolean {
  // `helper::address` runs a remote helper.
  return ADDRESS.test(key)
    ? !/^(-|[\w+.-]+::)/.test(value)
    : HARMLESS.some((pattern) => pattern.test(key));
}

/** A config file's text without the passwords and tokens that clones and CI systems leave in it. */
export function withoutCredentials(text: string): string {
  return text
    .replace(/(https?:\/\/)[^\s/@"]+@/gi, "$1")
    .replace(/^\s*(extraheader|password|token)\s*=.*$/gim, "");
}

/** A short name alone in a URL is a user's, and no token. */
export function holdsCredentials(text: string): boolean {
  return /https?:\/\/([^\s/@":]*:[^\s/@"]+|[^\s/@"]{20,})@|^\s*(extraheader|password|token)\s*=/im.test(
    text,
  );
}
