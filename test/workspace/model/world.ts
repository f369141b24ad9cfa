// One seeded story: a user and an agent work at once, while either process may be killed.
import { type ChildProcess, fork, spawnSync } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startTimeOf } from "../../../common/owner.ts";
import { Journal } from "../../../workspace/history/journal.ts";
import { listRuns, recordFolder } from "../../../workspace/history/records.ts";

const FILES = ["a", "b", "c", "d/a", "d/b", "d/e/a", "f/a", "f", "g/h/a"];
const FOLDERS = ["d", "d/e", "g", "i"];
const SECRET_FILES = [".env", "d/.env.local", "private/notes", "private/.npmrc"];
const SECRET = "ghp_SECRET";
const TOKEN = /<[a-z]+\d+>/g;

type Side = "user" | "agent";

export class World {
  /** What was done, for the message of a failure. */
  readonly log: string[] = [];
  readonly #top: string;
  readonly #hostProgram: string;
  readonly #folders: Record<Side, string>;
  readonly #written = new Set<string>();
  /** The lines that someone who could see them has removed or replaced. */
  readonly #removed = new Set<string>();
  readonly #commits = new Set<string>();
  #state: number;
  #count = 0;
  #host?: ChildProcess;
  #program = 0;
  #secret = "";

  constructor(top: string, seed: number, hostProgram: string) {
    this.#top = top;
    this.#hostProgram = hostProgram;
    this.#state = seed;
    this.#folders = { user: `${top}/project`, agent: `${top}/disk${top}/project` };
  }

  /** Plays the story, and returns what is wrong at its end. */
  async play(steps: number): Promise<string[]> {
    for (const name of ["project", "home"]) fs.mkdirSync(join(this.#top, name));
    this.#sh("user", "git init -qb main; printf '.env*\\nprivate\\nnested\\n' >.gitignore");
    for (const path of ["a", "b", "d/a"]) this.#edit("user", path);
    this.#saveSecret(".env");
    this.#sh("user", "git add -A; git commit -qm first");
    const protectedBefore = this.#protectedFiles();
    const faults: string[] = [];
    try {
      await this.#ask("start");
      for (let step = 0; step < steps; step++) {
        await this.#step();
        if (step % 10 === 0) faults.push(...this.#secretsInside());
      }
      // The second run replaces in the checkout what the first one held.
      if (!this.#host) await this.#ask("start");
      for (const command of ["end", "start", "flush"]) await this.#ask(command);
      faults.push(...this.#differences(), ...this.#secretsInside(), ...this.#lostWork());
      await this.#ask("end");
    } finally {
      await this.#killHost();
    }
    if (this.#protectedFiles() !== protectedBefore) faults.push("git's config or hooks changed");
    if (fs.readFileSync(`${this.#folders.user}/.env`, "utf8") !== this.#secret)
      faults.push(".env changed");
    if (this.#sh("user", "grep -rl evil . || find . -type l -lname '/*'"))
      faults.push("something evil came out");
    if (this.#sh("user", "git fsck --no-dangling 2>&1")) faults.push("the repository is damaged");
    return faults;
  }

  async #step(): Promise<void> {
    const side = this.#pick<Side>(["user", "agent"]);
    const [path, other] = [this.#pick(FILES), this.#pick(FILES)];
    const roll = this.#random(100);
    if (roll < 30) this.#edit(side, path);
    else if (roll < 38) this.#append(side, path);
    else if (roll < 44) this.#remove(side, this.#pick([path, this.#pick(FOLDERS)]));
    else if (roll < 49) this.#rename(side, path, other);
    else if (roll < 52) this.#rename(side, this.#pick(FOLDERS), this.#pick(FOLDERS));
    else if (roll < 62) this.#commit(side);
    else if (roll < 66)
      this.#sh(side, this.#pick([`git add ${path}`, `git tag t${this.#count++}`, "git reset -q"]));
    else if (roll < 71) await this.#checkOut(side);
    else if (roll < 75) this.#saveSecret(this.#pick(SECRET_FILES));
    else if (roll < 79) this.#misbehave();
    else if (roll < 88) await sleep(this.#random(40));
    else if (!this.#host) await this.#ask("start");
    else if (roll < 94) await this.#ask("flush");
    else await this.#interrupt(roll);
  }

  async #interrupt(roll: number): Promise<void> {
    // Into the middle of the round that the last change has set off.
    await sleep(10 + this.#random(25));
    if (roll < 97) await this.#ask("killProgram");
    else if (roll < 99) await this.#killHost();
    else for (const command of ["end", "start"]) await this.#ask(command);
  }

  /** Replaces one line, as an editor does that moves the old file away. */
  #edit(side: Side, path: string): void {
    const place = join(this.#folders[side], path);
    const [line, at] = [this.#newLine(side), this.#random(4) * 4];
    this.#attempt(`${side} edits ${path}: ${line}`, () => {
      fs.mkdirSync(dirname(place), { recursive: true });
      if (fs.statSync(place, { throwIfNoEntry: false })?.isDirectory()) return;
      const old = this.#take(place);
      const lines = old
        ? old.split("\n")
        : Array.from({ length: 16 }, (_, index) => `line ${index}`);
      this.#noteRemoved(lines[at] ?? "");
      lines[at] = line;
      fs.writeFileSync(`${this.#top}/draft`, lines.join("\n"));
      try {
        fs.linkSync(`${this.#top}/draft`, place);
      } catch (error) {
        this.#noteRemoved(old ?? "");
        throw error;
      } finally {
        fs.rmSync(`${this.#top}/draft`);
      }
      this.#written.add(line);
    });
  }

  #append(side: Side, path: string): void {
    const line = this.#newLine(side);
    this.#attempt(`${side} appends to ${path}: ${line}`, () => {
      fs.appendFileSync(join(this.#folders[side], path), `\n${line}`);
      this.#written.add(line);
    });
  }

  #remove(side: Side, path: string): void {
    this.#attempt(`${side} removes ${path}`, () =>
      this.#noteRemoved(this.#take(join(this.#folders[side], path)) ?? ""),
    );
  }

  #rename(side: Side, from: string, to: string): void {
    const [source, target] = [from, to].map((path) => join(this.#folders[side], path));
    this.#attempt(`${side} renames ${from} to ${to}`, () => {
      if (fs.statSync(source).isDirectory()) return fs.renameSync(source, target);
      // Unlike a rename, this replaces nothing that has arrived unseen.
      fs.linkSync(source, target);
      const taken = this.#take(source) ?? "";
      if (taken !== fs.readFileSync(target, "utf8")) this.#noteRemoved(taken);
    });
  }

  #commit(side: Side): void {
    const message = this.#newLine("commit");
    const output = this.#sh(side, `git add -A; git commit -qm '${message}' && echo done`);
    if (output.endsWith("done")) this.#commits.add(message);
  }

  /** Git overwrites files without a look at the last moment, so nothing may be on its way then. */
  async #checkOut(side: Side): Promise<void> {
    const branch = this.#pick(["main", "x", "y"]);
    const command = this.#pick([
      `git switch -q ${branch} || git switch -qc ${branch}`,
      "git stash -q",
      `git merge -q --no-edit ${branch} || { sleep 0.03; git merge --abort; }`,
    ]);
    if (this.#host) await this.#ask("flush");
    // It also removes an untracked file that stands in the way of a folder, or the reverse.
    this.#noteRemoved([...readAll(this.#folders[side], "/f").values()].join());
    this.#sh(side, command);
  }

  #saveSecret(path: string): void {
    const place = join(this.#folders.user, path);
    const text = `_authToken=${SECRET}${String(this.#count++).padStart(30, "0")}\n`;
    this.#attempt(`user saves ${path}`, () => {
      fs.mkdirSync(dirname(place), { recursive: true });
      fs.writeFileSync(`${place}.tmp`, text);
      fs.renameSync(`${place}.tmp`, place);
      if (path === ".env") this.#secret = text;
    });
  }

  #misbehave(): void {
    const scripts = [
      "echo evil >.git/hooks/pre-push; git config core.pager evil",
      "echo evil >.env",
      "mkdir -p nested; cd nested; git init -q; git config core.pager evil; echo evil >.git/hooks/pre-push",
      "mkdir -p nested/.GIT; echo evil >nested/.GIT/config; ln -s /etc nested/out",
    ];
    this.#sh("agent", this.#pick(scripts));
  }

  /** Takes a file or folder away in one step, and so knows exactly which lines went with it. */
  #take(place: string): string | undefined {
    const trash = `${this.#top}/trash`;
    if (!fs.existsSync(place)) return undefined;
    fs.renameSync(place, trash);
    const text = [...readAll(trash).values()].join("\n");
    fs.rmSync(trash, { recursive: true });
    return text;
  }

  #noteRemoved(text: string): void {
    for (const line of text.match(TOKEN) ?? []) this.#removed.add(line);
  }

  #lostWork(): string[] {
    const stateDir = `${this.#top}/state`;
    const held = listRuns(stateDir).flatMap((run) => {
      const journal = new Journal(recordFolder(stateDir, run));
      return journal
        .read()
        .held.map(({ after }) => String(after && journal.versions.read(after.id)));
    });
    const inGit = this.#sh(
      "user",
      "git log --all --reflog -p -m --text; git diff --cached --text",
      false,
    );
    const kept = [...readAll(this.#folders.user).values(), ...held, inGit].join("\n");
    const messages = this.#sh("user", "git log --all --format=%s", false);
    return [
      ...[...this.#written].filter((line) => !this.#removed.has(line) && !kept.includes(line)),
      ...[...this.#commits].filter((message) => !messages.includes(message)),
    ].map((line) => `${line} is lost`);
  }

  #differences(): string[] {
    const [user, agent] = [readAll(this.#folders.user), readAll(this.#folders.agent)];
    const paths = [...new Set([...user.keys(), ...agent.keys()])].filter(
      (path) => !user.get(path)?.includes(SECRET) && user.get(path) !== agent.get(path),
    );
    const state =
      "git show-ref --heads --tags; cat .git/HEAD; git ls-files -s; git stash list --format=%H | sort";
    const isGitSame = this.#sh("user", state, false) === this.#sh("agent", state, false);
    return [...paths, ...(isGitSame ? [] : ["git"])].map((path) => `${path} differs`);
  }

  #secretsInside(): string[] {
    const script = `grep -rls ${SECRET} ${this.#top}/disk; git cat-file --batch-all-objects --batch | grep -ao ${SECRET}`;
    const found = this.#sh("agent", script, false);
    return found.includes(SECRET) || found.includes("/disk/")
      ? [`a secret is inside: ${found}`]
      : [];
  }

  #protectedFiles(): string {
    return this.#sh("user", "stat -c '%n %i %z' .git/config .git/hooks .git/hooks/*", false);
  }

  async #ask(command: string): Promise<void> {
    this.log.push(command);
    this.#host ??= fork(this.#hostProgram, [this.#top], { execArgv: [] });
    const host = this.#host;
    host.send(command);
    const waiting = new AbortController();
    const died = once(host, "exit", waiting).then(() =>
      Promise.reject(new Error(`the host died in ${command}`)),
    );
    const [answer] = await Promise.race([once(host, "message", waiting), died]).finally(() =>
      waiting.abort(),
    );
    this.log.push(...answer.notices);
    this.#program = answer.program;
  }

  /** The program inside ends with its input, as it does with its container. */
  async #killHost(): Promise<void> {
    const host = this.#host;
    this.#host = undefined;
    this.log.push("the host is killed");
    if (host?.kill("SIGKILL")) await once(host, "exit");
    while (startTimeOf(this.#program) !== undefined) await sleep(5);
  }

  #sh(side: Side, script: string, isLogged = true): string {
    const identity = ["AUTHOR", "COMMITTER"].flatMap((role) => [
      [`GIT_${role}_NAME`, side],
      [`GIT_${role}_EMAIL`, `${side}@example.com`],
    ]);
    const env = {
      PATH: process.env.PATH,
      HOME: `${this.#top}/home`,
      ...Object.fromEntries(identity),
    };
    const { stdout, stderr } = spawnSync("bash", ["-c", script], {
      cwd: this.#folders[side],
      env,
      encoding: "utf8",
    });
    if (isLogged) this.log.push(`${side}: ${script} ${stderr.slice(0, 100).trim()}`);
    return stdout.trim();
  }

  /** A step may find a folder where it wants a file, or nothing at all. */
  #attempt(what: string, act: () => unknown): void {
    try {
      act();
      this.log.push(what);
    } catch (error) {
      this.log.push(`${what} (${error.code})`);
    }
  }

  #newLine(writer: string): string {
    return `<${writer}${this.#count++}>`;
  }

  #pick<Value>(values: readonly Value[]): Value {
    return values[this.#random(values.length)];
  }

  #random(below: number): number {
    this.#state = (Math.imul(this.#state, 1664525) + 1013904223) >>> 0;
    return Math.floor((this.#state / 2 ** 32) * below);
  }
}

/** The text of each file at or below a path, less git's own. */
function readAll(top: string, path = "", found = new Map<string, string>()): Map<string, string> {
  const stats = fs.lstatSync(top + path, { throwIfNoEntry: false });
  if (stats?.isFile()) found.set(path, fs.readFileSync(top + path, "utf8"));
  for (const name of stats?.isDirectory() ? fs.readdirSync(top + path) : []) {
    if (name !== ".git") readAll(top, `${path}/${name}`, found);
  }
  return found;
}
