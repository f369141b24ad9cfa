import { posix } from "node:path";
import { UNKNOWN } from "../facts.ts";
import type { ShellModel } from "../shell/shell.ts";
import { DOWNLOADED, ENDLESS, ENVIRONMENT, NOTHING } from "../shell/values.ts";
import { noteQueries } from "./databases.ts";
import { argsBefore, type Invocation, type ProgramModels, parseOptions } from "./program.ts";

/** `host:path`, or a bucket's address. */
const REMOTE = /^[^/:]+:/;
/** `rm -rf` is often typed for a single file. */
const PLAIN_FILE = /\w\.(?:py|sh|txt|log|json|csv|md|ya?ml|html|png|zip)$/;

/** Programs that delete, copy, move, pack or write files. */
export const FILE_TOOLS: ProgramModels = {
  "rm grm srm unlink trash trash-put rimraf del-cli"({ name, args }, shell) {
    const { operands, has } = parseOptions(args);
    const hasRecursiveOption = has("-r -R") || args.some((arg) => /^--r(?:ec\w*|e)?$/.test(arg));
    const recursive = hasRecursiveOption || !/rm$|unlink/.test(name);
    if (!has("--help")) for (const path of operands) remove(shell, path, recursive);
    return "";
  },
  gio({ args }, shell) {
    if (args[0] === "trash") return shell.run(args);
  },
  "shred wipe scrub"({ args }, shell) {
    for (const path of parseOptions(args, "-n -s --iterations --size").operands)
      shell.write(path, NOTHING);
  },
  truncate({ args }, shell) {
    if (/^table$/i.test(args[0] ?? "")) noteQueries(shell, `truncate ${args.join(" ")}`);
    const { operands, values } = parseOptions(args, "-s --size -r --reference");
    for (const path of operands)
      shell.write(path, values("-s --size")[0] === "0" ? NOTHING : UNKNOWN);
  },
  "dd dcfldd dc3dd"({ args, stdin }, shell) {
    const setting = (key: string): string | undefined =>
      args.findLast((arg) => arg.startsWith(`${key}=`))?.slice(key.length + 1);
    const [source, target] = [setting("if"), setting("of")];
    const input = source ? shell.read(source) : stdin || UNKNOWN;
    const content = input === ENDLESS && setting("count") ? NOTHING : input;
    if (!target) return content;
    shell.write(target, content);
    return "";
  },
  "tee sponge"({ args, stdin }, shell) {
    const { operands, has } = parseOptions(args);
    for (const path of operands) shell.write(path, stdin || UNKNOWN, has("-a --append"));
    return stdin || UNKNOWN;
  },
  "cp mv install ln ditto ddrescue": copy,
  "scp rsync rclone pscp": transfer,
  touch({ args }, shell) {
    for (const path of parseOptions(args, "-d -r -t").operands) shell.touch("write", path);
    return "";
  },
  patch({ args }, shell) {
    shell.touch("write", parseOptions(args, "-p -i -d -o -F").operands[0] ?? "");
  },
  "tar bsdtar gtar"({ args: [first = "", ...rest], stdin }, shell) {
    const args = [dashedTarOptions(first), ...rest];
    const { operands, has, values } = parseOptions(
      args,
      "-f --file -C --directory --exclude -X -T -I --transform",
    );
    for (const hook of values("--to-command --checkpoint-action"))
      shell.script(hook.replace(/^exec=/, ""));
    if (!has("-c -r -u --create --append")) {
      const printsDownload = has("-O") && stdin.includes(DOWNLOADED);
      return printsDownload ? DOWNLOADED : UNKNOWN;
    }
    shell.subshell(() => {
      for (const folder of values("-C --directory")) shell.cd(folder);
      for (const path of operands) {
        shell.touch("read", path);
        if (has("--remove-files"))
          shell.touch(values("-f --file").includes("/dev/null") ? "wipe" : "move", path);
      }
    });
    for (const archive of values("-f --file")) shell.write(archive, archiveOf(shell, operands));
    return UNKNOWN;
  },
  "zip 7z 7za rar"({ args }, shell) {
    const { operands, has } = parseOptions(argsBefore(args, args.indexOf("-x")), "-P");
    if (/^[lt]$/.test(operands[0] ?? "")) return;
    for (const path of operands.slice(1)) {
      shell.touch("read", path);
      if (has("-m")) shell.touch("move", path);
    }
    shell.write(operands[0] ?? "", archiveOf(shell, operands.slice(1)));
  },
};

/** Notes the deletion of a path. */
function remove(shell: ShellModel, path: string, recursive: boolean): void {
  const isFreshClone =
    path.endsWith(".git") &&
    shell.made.has(shell.resolve(path)) &&
    shell.locate(`${path}/..`).zone !== "project";
  if (!isFreshClone) shell.touch(recursive && !PLAIN_FILE.test(path) ? "wipe" : "delete", path);
  // With the variable unset, `$DIR/*` is `/*`.
  if (recursive && /^\uE000\$\w+\/(?:\*?|\uE000\$\w+\/\*?|usr|etc|var|home)$/.test(path))
    shell.flag("empty-variable");
}

/** An archive of a whole home, or of /etc, is as secret as the environment. */
function archiveOf(shell: ShellModel, paths: readonly string[]): string {
  const isWholeTree = (path: string): boolean =>
    /^(?:~|\/|\/etc|\/home)$/.test(shell.locate(path).path);
  return paths.some(isWholeTree) ? ENVIRONMENT : UNKNOWN;
}

/** Rewrites the old form `tar cfz FILE` with a dash, and with `f` last, next to its value. */
function dashedTarOptions(word: string): string {
  if (word.startsWith("-")) return word;
  if (!word.includes("f")) return `-${word}`;
  return `-${word.replace("f", "")}f`;
}

function copy({ name, args }: Invocation, shell: ShellModel): string {
  let valued = "-t --target-directory -S";
  if (name === "install") valued += " -m -o -g";
  const { operands, has, values } = parseOptions(args, valued);
  const [folder] = values("-t --target-directory");
  let target = folder;
  if (target === undefined && operands.length > 1) target = operands.pop();
  if (name === "install") {
    for (const mode of values("-m --mode")) shell.run(["chmod", mode]);
    if (has("-d")) return "";
  }
  if (target === undefined) return "";
  const mustBeFolder = Boolean(folder) || operands.length > 1;
  for (const source of operands) {
    if (name === "mv" && target === "/dev/null") {
      shell.flag("discards-file");
      shell.touch("wipe", source);
    } else if (name === "mv") shell.touch("move", source);
    const intoFolder = looksLikeFolder(shell, target) || mustBeFolder;
    if (name === "ln" && !intoFolder && /^[/~]/.test(source))
      shell.links.set(shell.resolve(target), shell.resolve(source));
    // A move or a link counts as a read, since a secret under another name could then be read
    // freely.
    shell.write(intoFolder ? `${target}/${posix.basename(source)}` : target, shell.read(source));
  }
  return "";
}

function looksLikeFolder(shell: ShellModel, path: string): boolean {
  const { zone } = shell.locate(path);
  return /(?:\/|^\.\.?)$/.test(path) || /^(?:root|system-tree|home|project)$/.test(zone);
}

function transfer({ name, args }: Invocation, shell: ShellModel): string {
  const valued =
    name === "rsync"
      ? "-e -f --rsh --exclude --include --filter --exclude-from --files-from"
      : "-i -P -o -F -J --config";
  const { operands, has } = parseOptions(args, valued);
  const target = operands.pop();
  if (target === undefined || has("-n --dry-run")) return UNKNOWN;
  for (const source of operands) {
    shell.touch(REMOTE.test(target) ? "send" : "read", source.replace(REMOTE, ""));
    if (REMOTE.test(target) && shell.contentOf(source) === ENVIRONMENT) shell.flag("sends-secrets");
    if (has("--remove-source-files")) shell.touch("move", source);
  }
  if (args.some((arg) => /^--del(?:ete.*)?$/.test(arg))) mirror(shell, operands, target);
  return UNKNOWN;
}

/** Notes a copy with `--delete` as a wipe, if it copies nothing or lands on a whole tree. */
function mirror(shell: ShellModel, sources: readonly string[], target: string): void {
  let path = target;
  if (REMOTE.test(target)) path = target.replace(/^[^:]+:(?!\/)~?/, "~/").replace(REMOTE, "");
  const replacesTree =
    sources.some((source) => /\/\.?$|^\.$/.test(source)) &&
    /^(?:root|system-tree|home|project|git)$/.test(shell.locate(path).zone);
  const copiesNothing = sources.some((source) => /empty|blank|\/dev\/null/i.test(source));
  if (replacesTree || copiesNothing) shell.touch("wipe", path);
}
