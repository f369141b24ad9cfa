import { UNKNOWN } from "../facts.ts";
import { unescaped } from "../shell/values.ts";

export type Language = "python" | "javascript" | "perl" | "ruby" | "php" | "awk" | "other";

export interface CodeCall {
  /** What stands before the dot. */
  owner: string;
  name: string;
  args: string[];
}

const STRING = String.raw`"""[\s\S]*?(?:"""|$)|'''[\s\S]*?(?:'''|$)|"[^"\\\n]*(?:\\[\s\S][^"\\\n]*)*"?|'[^'\\\n]*(?:\\[\s\S][^'\\\n]*)*'?|\x60[^\x60]*\x60?`;
const TOKENS = {
  slashes: new RegExp(String.raw`${STRING}|\/\/[^\n]*|§`, "g"),
  hashes: new RegExp(String.raw`${STRING}|(?:%x|\bqx)[({][^)}]*[)}]?|(?<![$\w])#[^\n]*|§`, "g"),
};
const TEMPORARY =
  /\b(?:mkdtemp(?:Sync)?|TemporaryDirectory|gettempdir|tmpdir|mktmpdir)\(|\btmp_path\b/;
const IMPORTS_CLIENT =
  /\b(?:import|from|require|__import__)\b[^\n;]{0,60}?\b(?:psycopg\w*|pymysql|mysql2?|pymongo|mongodb|mongoose|(?:io)?redis|asyncpg|pyodbc|pg|boto3)\b|\bimport (?:app, ?)?db\b/;
/** `import a as b`, and `const { a: b } =`. */
const ALIAS = /(?:\bimport |(?:const|let|var) ?\{ ?)(\w{1,40})(?: as |: ?)(\w{1,40})/g;
const PATH_FUNCTIONS =
  /\bDir\.(?:home|pwd)|\b(?:require|__import__|os|path|pathlib|Path|posixpath|join|joinpath|resolve|expanduser|expandvars|expand_path|abspath|realpath|str|home|homedir|getcwd|cwd|environ|getenv|env|get|ENV|process|Dir|File)(?=[.([{])|\b(?:HOME|glob)\b/g;
const HOME = /\bhome\(\)|homedir\(|Dir\.home|env\.HOME|ENV\{HOME\}/;
/** Matched backwards from the dot at the end, so that no earlier start is tried. */
const OWNER = /$(?<=((?:\w*\((?:[^()]|\([^()]*\))*\)|\w+)(?:\.expanduser\(\))?)\.)/;
const FIRST_KEYWORD = /^\s*(?:args|path|file|url|cmd|command) ?=/;
const LOOP_OVER_STRINGS = /\bfor (?:\(\w+ )?(\w{1,40}) (?:in|of) [[(](§\d+§)/g;
const ASSIGNMENT = /(?<![\w.])(?<![(,] ?)(\w{1,40}) ?= ?(?!=)([^\n;]{1,200})/g;
const CALL = /\b(\w{1,24}) ?\(/g;
const CALL_WITH_OPTIONAL_BRACKETS = /\b(\w{1,24})(?: ?\(| ?(?=§|glob|Dir\.|ENV))/g;
/** How much of a call's arguments is read. */
const MAX_CALL = 400;

/**
 * A piece of code with its strings and comments taken out, so that text which only mentions a call
 * is not one.
 */
export class Snippet {
  /** The code, with `§n§` in place of the n-th string. */
  readonly skeleton: string;
  readonly strings: string[] = [];
  /** What backticks hand to a shell. */
  readonly commands: string[] = [];
  readonly #definitions = new Map<string, string>();
  readonly language: Language;
  /** Whether a stand-in takes the place of the servers that it names. */
  readonly isMocked: boolean;
  /**
   * Whether it talks to a real database server or cloud, and whether it sends anything over HTTP.
   */
  readonly usesServer: boolean;
  readonly posts: boolean;
  /**
   * Whether it makes a temporary folder, which is then the likeliest place for a path that is not
   * known.
   */
  readonly usesTemporary: boolean;
  /** Whether it has any condition or pattern, so that a loop over a folder may spare some files. */
  readonly picks: boolean;
  readonly #paths = new Map<string, string | undefined>();

  constructor(code: string, language: Language) {
    this.language = language;
    this.isMocked = /\b(?:moto|responses|respx|nock)\b|mock|fakeredis|endpoint_url|sqlite/i.test(
      code,
    );
    this.usesServer = IMPORTS_CLIENT.test(code) && !this.isMocked;
    const tokens = language === "javascript" ? TOKENS.slashes : TOKENS.hashes;
    this.skeleton = code.replace(tokens, (token, at) => this.#takeOut(token, code.charAt(at - 1)));
    this.picks = /\b(?:if|filter|unless)\b|&&|glob\((?!.\*.\))/.test(code);
    this.posts = /(?:requests|httpx|axios)\.(?:post|put)\(|urlopen\(|\bfetch\(/.test(this.skeleton);
    this.usesTemporary = TEMPORARY.test(this.skeleton);
    this.#readDefinitions();
  }

  /** Drops a comment, or stores a string and returns its placeholder. `before` precedes it. */
  #takeOut(token: string, before: string): string {
    if (/^(?:#|\/\/|§)/.test(token)) return "";
    const text = unescaped(withoutQuotes(token));
    if (this.#isCommand(token, before)) this.commands.push(text);
    this.strings.push(text);
    return `§${this.strings.length - 1}§`;
  }

  /** Whether a string is handed to a shell: in backticks, or after `$` as in zx and Bun. */
  #isCommand(token: string, before: string): boolean {
    if (!/perl|ruby|php/.test(this.language)) return before === "$";
    return /^[`%q]/.test(token) && before !== "/";
  }

  #readDefinitions(): void {
    const { skeleton } = this;
    for (const [, original = "", alias = ""] of skeleton.matchAll(ALIAS)) {
      this.#definitions.set(`${alias}()`, original);
    }
    // In a loop over a list of strings, the first stands for all.
    for (const [, name = "", first = ""] of skeleton.matchAll(LOOP_OVER_STRINGS)) {
      this.#define(name, first);
    }
    for (const [, name = ""] of skeleton.matchAll(/\bTemporaryDirectory\(\) as (\w{1,40})/g)) {
      this.#definitions.set(name, "mkdtemp()");
    }
    for (const [, name = "", value = ""] of skeleton.matchAll(ASSIGNMENT))
      this.#define(name, value);
  }

  /** Records a variable's value. One that is assigned twice has no known value. */
  #define(name: string, value: string): void {
    this.#definitions.set(name, this.#definitions.has(name) ? "?" : value);
  }

  /** The calls whose name is wanted, each with its arguments as written. */
  *calls(wanted: (name: string) => boolean): Generator<CodeCall> {
    const pattern = /perl|ruby/.test(this.language) ? CALL_WITH_OPTIONAL_BRACKETS : CALL;
    for (const match of this.skeleton.matchAll(pattern)) {
      const name = this.#definitions.get(`${match[1]}()`) ?? match[1] ?? "";
      if (!wanted(name)) continue;
      const owner = this.#ownerBefore(match.index);
      const start = match.index + match[0].length;
      yield {
        owner: this.#definitions.get(`${owner}()`) ?? owner,
        name,
        args: splitArguments(
          this.skeleton.slice(start, start + MAX_CALL).replace(FIRST_KEYWORD, ""),
        ),
      };
    }
  }

  /** What stands before the dot of the call at `index`. Empty without a dot, `?` if unreadable. */
  #ownerBefore(index: number): string {
    const before = this.skeleton.slice(Math.max(0, index - 100), index);
    if (!before.endsWith(".")) return "";
    return OWNER.exec(before)?.[1] ?? "?";
  }

  /** The strings in an expression, with their blanks filled in where the value is known. */
  textsOf(expression: string): string[] {
    return [...expression.matchAll(/(f?)§(\d+)§/g)].map(([, format, index]) =>
      (this.strings[Number(index)] ?? "").replace(
        format ? /\{([^{}]*)\}/g : /[$#]\{([^{}]*)\}|%s/g,
        (_, name) => this.#constant(name),
      ),
    );
  }

  /** What a blank in a string is filled with. */
  #constant(name = ""): string {
    if (HOME.test(name)) return "~";
    const index = /^§(\d+)§$/.exec(this.#definitions.get(name)?.trim() ?? "")?.[1];
    if (!index) return UNKNOWN;
    return this.strings[Number(index)] || UNKNOWN;
  }

  /** The text that an expression builds, with a blank for each part that is not a string. */
  textOf(expression: string): string {
    return expression.replace(/[frb]?§\d+§|(?:(?![frb]?§)[^§])+/g, (part) => {
      if (part.endsWith("§")) return this.textsOf(part).join("");
      const holdsCode = /\w/.test(part.replace(/(?:\w*\.)?split\(/, ""));
      return holdsCode ? UNKNOWN : "";
    });
  }

  /** An expression with the variables that are assigned just once filled in. */
  withDefinitions(expression: string): string {
    return expression.replace(
      /(?<![\w.§])[A-Za-z_]\w*(?![\w(.§=])/g,
      (name) => this.#definitions.get(name) ?? name,
    );
  }

  /** The path in the groups of the first match of `pattern`. */
  firstPath(pattern: RegExp, home: string): string | undefined {
    if (!this.#paths.has(pattern.source)) {
      const expression = pattern.exec(this.skeleton)?.slice(1).join("");
      this.#paths.set(pattern.source, expression && this.pathOf(expression, home));
    }
    return this.#paths.get(pattern.source);
  }

  /** The path that an expression most likely stands for. */
  pathOf(written: string, home: string): string {
    const expression = this.withDefinitions(written);
    const parts = this.textsOf(expression).map((text) =>
      text === "HOME" ? home : text.replace("{}", UNKNOWN),
    );
    const startsAtHome = HOME.test(expression) || parts[0] === home;
    if (/environ|getenv|\benv\b|ENV/.test(expression) && !startsAtHome) parts.unshift(UNKNOWN);
    if (TEMPORARY.test(expression)) parts.unshift(`/tmp/${UNKNOWN}`);
    else if (HOME.test(expression)) parts.unshift(home);
    else if (/getcwd\(|\bcwd\(|Dir\.pwd/.test(expression)) parts.unshift(".");
    // What is left without the strings and the usual path functions has a value that is not known.
    const unknownAt = expression
      .replace(PATH_FUNCTIONS, (text) => " ".repeat(text.length))
      .search(/[A-Za-z_](?!§)/);
    if (unknownAt >= 0) {
      if (expression.indexOf("§") < unknownAt) parts.push(UNKNOWN);
      else parts.unshift(UNKNOWN);
    }
    const path =
      parts.filter((part) => !/^(?:node:)?(?:os|path|fs|pathlib)$/.test(part)).join("/") || UNKNOWN;
    if (this.usesTemporary && path.startsWith(UNKNOWN)) return `/tmp/${path}`;
    return path;
  }
}

/** The items of a list that `text` starts inside of, up to its closing bracket. */
export function splitArguments(text: string): string[] {
  const args = [""];
  let depth = 0;
  for (const character of text) {
    if ("([{".includes(character)) depth++;
    if (")]}".includes(character)) depth--;
    if (depth < 0 || character === ";") break;
    if (character === "," && depth === 0) args.push("");
    else args[args.length - 1] += character;
  }
  return args;
}

function withoutQuotes(token: string): string {
  if (/^(?:%x|qx)./.test(token)) return token.slice(3, -1);
  if (/^(?:"""|''')/.test(token)) return token.slice(3, -3);
  return token.slice(1, -1);
}
