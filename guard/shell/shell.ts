import type { SyntaxNode } from "unbash";
import {
  type Facts,
  type FileAccess,
  type FileOperation,
  LimitError,
  noFacts,
  type ProjectPaths,
  type Trait,
  UNKNOWN,
} from "../facts.ts";
import { isInFolder, locate, resolve } from "../zones.ts";
import { checkOrigin, runCommand } from "./command.ts";
import { runScript } from "./script.ts";
import { ENDLESS, isKnown, NOTHING } from "./values.ts";

const MAX_DEPTH = 64;

/** Files whose lines a shell will run later: start-up files, cron tables and git hooks. */
const RUN_LATER =
  /\/\.(?:bashrc|zshrc|zshenv|[a-z_]*profile|git\/hooks\/.*)$|^\/(?:etc|var\/spool)\/(?:rc\.local|cron|profile)/;

/** What variables that the command does not set usually hold. */
const NAMES_PROJECT =
  /^(?:(?:CLAUDE_|GEMINI_|CI_)?PROJECT_DIR|(?:PROJECT|REPO)_ROOT|GITHUB_WORKSPACE)$/;
const USUAL_FOLDERS = new Map([
  ["HOME", "~"],
  ["TMPDIR", "/tmp"],
  ["XDG_CONFIG_HOME", "~/.config"],
  ["XDG_DATA_HOME", "~/.local/share"],
]);

interface Scope {
  cwd: string;
  variables: Map<string, string[]>;
  parent?: Scope;
}

/**
 * A shell that runs nothing. It follows a command's variables, folders, pipes and files, and notes
 * the effects.
 */
export class ShellModel {
  readonly facts: Facts = noFacts();
  readonly place: ProjectPaths;
  readonly functions = new Map<string, SyntaxNode>();
  readonly aliases = new Map<string, string>();
  /** The folders, `.git` ones too, the tables and the symbolic links that this command has made. */
  readonly made = new Set<string>();
  readonly links = new Map<string, string>();
  /** The functions and aliases that are being expanded. */
  readonly active = new Set<string>();
  /** Whether the current command runs beside its caller: in a pipeline, or in the background. */
  forked = false;
  /** The first touch of the current statement whose data has not been seen to leave. */
  flowStart = 0;
  readonly #files = new Map<string, string>();
  #scope: Scope;
  #depth = -1;
  #budget: number;

  /**
   * The budget of work grows with `size`, the length of the input, so that no expansion can run
   * away.
   */
  constructor(place: ProjectPaths, cwd: string, size: number) {
    this.place = place;
    this.#scope = { cwd, variables: new Map([["IFS", [" "]]]) };
    this.#budget = 1_000_000 + size * 24;
  }

  get cwd(): string {
    return this.#scope.cwd;
  }

  cd(path: string): void {
    this.set("OLDPWD", [this.cwd]);
    this.#scope.cwd = this.resolve(path);
  }

  resolve(path: string): string {
    this.spend(Math.max(0, this.cwd.length - 200));
    const absolute = resolve(this.cwd, path, this.place.home);
    this.spend(this.links.size);
    // A link is followed only into what is below it: to delete the link itself harms nothing.
    for (const [link, target] of this.links) {
      if (absolute.startsWith(`${link}/`))
        return resolve(target, `.${absolute.slice(link.length)}`, this.place.home);
    }
    return absolute;
  }

  locate(path: string): Omit<FileAccess, "operation"> {
    const absolute = this.resolve(path);
    const found = locate(absolute, this.place);
    if (found.zone !== "elsewhere") return found;
    // A folder that the command has gone into is a checkout too, whatever its name.
    const isBelowCwd = absolute.startsWith(`${this.cwd}/`) && !absolute.endsWith("*");
    if (!isBelowCwd || isInFolder(this.place.project, this.cwd)) return found;
    return { ...found, zone: "in-workspace" };
  }

  get(name: string): string[] | undefined {
    for (let scope: Scope | undefined = this.#scope; scope; scope = scope.parent) {
      const value = scope.variables.get(name);
      if (value) return value;
    }
    if (name === "PWD") return [this.cwd];
    if (NAMES_PROJECT.test(name)) return [this.place.project];
    const folder = USUAL_FOLDERS.get(name);
    if (folder === undefined) return undefined;
    return [folder.replace("~", () => this.place.home)];
  }

  set(name: string, value: string[]): void {
    this.#scope.variables.set(name, value);
  }

  /** Follows shell source, and gives what it prints. */
  script(source: string, stdin = ""): string {
    return this.nested(() => runScript(this, source, stdin));
  }

  /** Follows a command that another one starts, and gives what it prints. */
  run(words: readonly string[], stdin = ""): string {
    return this.nested(() => runCommand(this, words, stdin));
  }

  /** Runs `job` in a process of its own, whose variables and folder do not outlast it. */
  subshell<Result>(job: () => Result, cwd = this.cwd): Result {
    const parent = this.#scope;
    this.#scope = { cwd, variables: new Map(), parent };
    const result = job();
    this.#scope = parent;
    return result;
  }

  /** Runs `job` one level deeper, and throws past the limit. */
  nested<Result>(job: () => Result): Result {
    if (++this.#depth > MAX_DEPTH) throw tooDeep();
    const result = job();
    this.#depth--;
    return result;
  }

  /** Counts work against the budget, and throws once that is used up. */
  spend(work: number): void {
    this.#budget -= work;
    if (this.#budget < 0)
      throw new LimitError("The command expands to too much to judge. Split it into smaller ones.");
  }

  flag(trait: Trait): void {
    this.facts.traits.add(trait);
  }

  /** Notes an operation on each of these paths. */
  touch(operation: FileOperation, ...paths: string[]): void {
    for (const path of paths) {
      if (path === "" || path === "-") continue;
      this.facts.touches.push({ operation, ...this.locate(path) });
    }
  }

  /** What this command has put in a file, if anything. */
  contentOf(path: string): string | undefined {
    if (this.#files.size === 0) return undefined;
    const content = this.#files.get(this.resolve(path));
    this.spend(content?.length ?? 0);
    return content;
  }

  /** Notes a read, and gives what is known of the file's content. */
  read(path: string): string {
    this.touch("read", path);
    if (/^\/dev\/(?:zero|u?random)$/.test(path)) return ENDLESS;
    if (path === "/dev/null") return NOTHING;
    return this.contentOf(path) ?? UNKNOWN;
  }

  /** Notes a write. Filling a file with nothing, zeros or noise counts as deleting it too. */
  write(path: string, content: string, append = false): void {
    if (!path.startsWith("/dev/fd/")) this.touch(append ? "write" : "overwrite", path);
    const isBlank = content.startsWith(NOTHING) || content.trim() === "";
    if (isBlank && !append) this.touch("delete", path);
    const absolute = this.resolve(path);
    if (absolute.startsWith("/dev/") && !/^\/dev\/(?:shm|fd)\//.test(absolute)) return;
    if (content === ENDLESS) this.flag("fills-disk");
    const earlier = append ? this.#files.get(absolute) : undefined;
    this.#files.set(absolute, (earlier ?? "") + content);
    if (!RUN_LATER.test(absolute)) return;
    if (isKnown(content)) this.schedule(content);
    else if (content.startsWith(UNKNOWN)) checkOrigin(this, content);
  }

  /** Follows lines that will run later, with or without cron's time fields. */
  schedule(lines: string): void {
    const source = lines.replace(
      /^[ \t]{0,8}(?:@\w+|(?:[\d*/,-]{1,40}[ \t]+){4}[\w*/,-]+)[ \t]+(?:root[ \t])?/gm,
      "",
    );
    this.subshell(() => this.script(source), UNKNOWN);
  }

  /**
   * Notes that the `.env` file that the current statement has read goes into variables, which shows
   * none of it.
   */
  noteEnvFileLoaded(): void {
    const { touches } = this.facts;
    const isLoaded = (touch?: FileAccess): boolean =>
      touch?.operation === "read" && /\.env[^/]*$/.test(touch.path);
    while (touches.length > this.flowStart && isLoaded(touches.at(-1))) touches.pop();
  }

  /** Notes that what the current statement has read goes to another machine. */
  send(): void {
    const { touches } = this.facts;
    for (const touch of touches.slice(this.flowStart))
      if (touch.operation === "read") touch.operation = "send";
    this.flowStart = touches.length;
  }
}

export function tooDeep(): LimitError {
  return new LimitError(`The shell is nested more than ${MAX_DEPTH} deep. Write it more plainly.`);
}
