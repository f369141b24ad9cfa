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
const MAX_CALL = 400;

/** A piece of code with its strings and comments taken out, so that text which only mentions a call is not one. */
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
  /** Whether it talks to a real database server or cloud, and whether it sends anything over HTTP. */
  readonly usesServer: boolean;
  readonly posts: boolean;
  /** Whether it makes a temporary folder, which is then the likeliest place for a path that is not known. */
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
    this.skeleton = code.replace(
      language === "javascript" ? TOKENS.slashes : TOKENS.hashes,
      (token, at) => {
        if (/^(?:#|\/\/|§)/.test(token)) return "";
        const quote = /^(?:"""|'''|%x.|qx.)/.test(token) ? 3 : 1;
        const text = unescaped(token.slice(quote, /^[%q]/.test(token) ? -1 : -quote));
        const before = code.charAt(at - 1);
        const runs = /perl|ruby|php/.test(language)
          ? /^[`%q]/.test(token) && before !== "/"
          : before === "$";
        if (runs) this.commands.push(text);
        return `§${this.strings.push(text) - 1}§`;
      },
    );
    this.picks = /\b(?:if|filter|unless)\b|&&|glob\((?!.\*.\))/.test(code);
    this.posts = /(?:requests|httpx|axios)\.(?:post|put)\(|urlopen\(|\bfetch\(/.test(this.skeleton);
    this.usesTemporary = TEMPORARY.test(this.skeleton);
    for (const [, original = "", alias = ""] of this.skeleton.matchAll(ALIAS)) {
      this.#definitions.set(`${alias}()`, original);
    }
    // In a loop over a list of strings, the first stands for all.
    for (const [, name = "", first = ""] of this.skeleton.matchAll(
      /\bfor (?:\(\w+ )?(\w{1,40}) (?:in|of) [[(](§\d+§)/g,
    )) {
      this.#definitions.set(name, this.#definitions.has(name) ? "?" : first);
    }
    for (const [, name = ""] of this.skeleton.matchAll(/\bTemporaryDirectory\(\) as (\w{1,40})/g)) {
      this.#definitions.set(name, "mkdtemp()");
    }
    for (const [, name = "", value = ""] of this.skeleton.matchAll(
      /(?<![\w.])(?<![(,] ?)(\w{1,40}) ?= ?(?!=)([^\n;]{1,200})/g,
    )) {
      this.#definitions.set(name, this.#definitions.has(name) ? "?" : value);
    }
  }

  /** The calls whose name is wanted, each with its arguments as written. */
  *calls(wanted: (name: string) => boolean): Generator<CodeCall> {
    const bare = this.language === "perl" || this.language === "ruby";
    for (const match of this.skeleton.matchAll(
      bare ? /\b(\w{1,24})(?: ?\(| ?(?=§|glob|Dir\.|ENV))/g : /\b(\w{1,24}) ?\(/g,
    )) {
      const name = this.#definitions.get(`${match[1]}()`) ?? match[1] ?? "";
      if (!wanted(name)) continue;
      const before = this.skeleton.slice(Math.max(0, match.index - 100), match.index);
      const owner = before.endsWith(".") ? (OWNER.exec(before)?.[1] ?? "?") : "";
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
    return (index && this.strings[Number(index)]) || UNKNOWN;
  }

  /** The text that an expression builds, with a blank for each part that is not a string. */
  textOf(expression: string): string {
    return expression.replace(/[frb]?§\d+§|(?:(?![frb]?§)[^§])+/g, (part) =>
      part.endsWith("§")
        ? this.textsOf(part).join("")
        : /\w/.test(part.replace(/(?:\w*\.)?split\(/, ""))
          ? UNKNOWN
          : "",
    );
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
    if (
      /environ|getenv|\benv\b|ENV/.test(expression) &&
      !HOME.test(expression) &&
      parts[0] !== home
    )
      parts.unshift(UNKNOWN);
    if (TEMPORARY.test(expression)) parts.unshift(`/tmp/${UNKNOWN}`);
    else if (HOME.test(expression)) parts.unshift(home);
    else if (/getcwd\(|\bcwd\(|Dir\.pwd/.test(expression)) parts.unshift(".");
    // What is left without the strings and the usual path functions has a value that is not known.
    const open = expression
      .replace(PATH_FUNCTIONS, (text) => " ".repeat(text.length))
      .search(/[A-Za-z_](?!§)/);
    if (open >= 0) parts.splice(expression.indexOf("§") < open ? parts.length : 0, 0, UNKNOWN);
    const path =
      parts.filter((part) => !/^(?:node:)?(?:os|path|fs|pathlib)$/.test(part)).join("/") || UNKNOWN;
    return this.usesTemporary && path.startsWith(UNKNOWN) ? `/tmp/${path}` : path;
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
