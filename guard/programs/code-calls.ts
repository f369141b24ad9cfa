import { type FileOperation, UNKNOWN } from "../facts.ts";
import type { ShellModel } from "../shell/shell.ts";
import { DOWNLOADED } from "../shell/values.ts";
import { analyseCode } from "./code.ts";
import { isScratchDatabase, noteQueries } from "./databases.ts";
import { isLoopbackUrl, noteRequest } from "./network.ts";
import { type CodeCall, type Snippet, splitArguments } from "./snippet.ts";

type Handler = (call: CodeCall, snippet: Snippet, shell: ShellModel) => void;

/** Names such as `run` and `remove` mean something only on these, or on the result of an import. */
const SYSTEM_MODULE =
  /^$|^(?:os|subprocess|sp|child_process|cp|fs|fsp|promises|File|FileUtils|Deno|Kernel|IO|Open3|io|shell|shelljs)$|^(?:require|__import__|import_module|Path)?\(/;

const WHOLE_ENVIRONMENT = /(?:os\.environ|process\.env)(?!\[|\.(?!copy))/;
/** What a loop goes over. */
const LISTING =
  /(?:\bin (?:\w+\.)?|\b(?=readdirSync))(?:walk|listdir|scandir|readdirSync|i?glob|(?=Path[\w.()§]{1,30}\.(?:r?glob|iterdir)\())(?:\(([^\n:;]{1,60}?)\)|(Path(?:\(§\d+§\)|\.\w+\(\))))/;

/** What the library calls of scripting languages do, by their names. */
export const CALLS: readonly (readonly [RegExp, Handler])[] = [
  [
    /^(?:system|[pP]open|exec(?:Sync|File|FileSync|[lv]p?e?)|spawn(?:Sync)?|shell_exec|passthru|proc_open|execa(?:Sync)?|create_subprocess_\w+|check_call|check_output|get(?:status)?output|capture[23]e?)$/,
    run,
  ],
  [/^(?:run|call|exec)$/, runIfSystem],
  [/^(?:execute|executescript|query)$/, runOrQuery],
  [
    /^(?:rmtree|remove_tree|rm_rf|rm_r|remove_dir|remove_entry(?:_secure)?|rimraf|removeSync|emptyDir(?:Sync)?|removedirs)$/,
    (call, snippet, shell) => shell.touch("wipe", pathOf(call, snippet, shell)),
  ],
  [/^(?:remove|unlink(?:Sync)?|rm(?:Sync|_f)?|rmdir(?:Sync)?|truncate(?:Sync)?)$/, remove],
  [
    /^(?:open|fopen|readFile(?:Sync)?|createReadStream|read(?:_text|_bytes|lines|file|TextFile)?|file_get_contents|copy(?:2|file|tree|FileSync)?)$/,
    open,
  ],
  [/^(?:(?:write|append)File(?:Sync)?|write_text|write_bytes|file_put_contents)$/, write],
  [/^(?:rename(?:Sync)?|move)$/, move],
  [/^chdir$/, (call, snippet, shell) => shell.cd(pathOf(call, snippet, shell))],
  [/^chmod(?:Sync)?$/, chmod],
  [/^kill$/, kill],
  [/^delete$/, removeOrSend],
  [/^(?:urlopen|fetch|Request|post|put)$/, send],
  [
    /^urlretrieve$/,
    ({ args }, snippet, shell) => shell.write(snippet.pathOf(args[1] ?? "", "~"), DOWNLOADED),
  ],
];

function isSystem({ owner }: CodeCall, snippet: Snippet): boolean {
  // In Python, `fs` is some library's file system, often one in memory.
  if (owner === "fs") return snippet.language === "javascript";
  return SYSTEM_MODULE.test(owner) || snippet.withDefinitions(owner).startsWith("require(");
}

/** The path that a call acts on. In `Path("x").unlink()` it comes before the call. */
function pathOf(
  { owner, name, args: [first = ""] }: CodeCall,
  snippet: Snippet,
  shell: ShellModel,
): string {
  const isOnPath = owner.includes("Path") || /_(?:text|bytes)$/.test(name);
  const subject = isOnPath || !first ? owner : first;
  return snippet.pathOf(subject, shell.place.home);
}

function run({ name, args }: CodeCall, snippet: Snippet, shell: ShellModel): void {
  const { home } = shell.place;
  const given = snippet.withDefinitions(
    args.filter((arg) => !/^\s*(?:\w+ ?=|\{)/.test(arg)).join(),
  );
  const items = splitArguments(
    given.replace(/\] ?\+ ?\[/g, ",").replace(/^\s*(?:§\d+§\.join\()?[[(]|(?<=,)\s*\[/, ""),
  );
  if (!items[0]?.includes("§")) return;
  const wordOf = (item: string): string =>
    /^\s*[frb]?§\d+§\s*$/.test(item) ? snippet.textOf(item) : snippet.pathOf(item, home);
  const text = snippet.textOf(items[0]);
  const folder = /\bcwd ?[=:] ?([^,}]+)/.exec(args.join())?.[1];
  shell.subshell(() => {
    if (folder) shell.cd(snippet.pathOf(folder, home));
    if (snippet.language === "python" && name === "exec")
      shell.nested(() => analyseCode(shell, text, "python", ""));
    else if (items.length > 1 && !/\s/.test(text))
      shell.run(items.filter((item) => item.trim()).map(wordOf));
    else shell.script(text);
  });
}

/** Notes a request, and whether the whole environment goes with it. */
function send({ owner, name, args }: CodeCall, snippet: Snippet, shell: ShellModel): void {
  if (!/^(?:urlopen|fetch|Request)$/.test(name) && !/^(?:requests|httpx|axios)$/.test(owner))
    return;
  const url = snippet.textOf(snippet.withDefinitions(args[0] ?? ""));
  noteRequest(shell, /^(?:post|put|delete)$/.test(name) && !snippet.isMocked ? name : "GET", url);
  if (!isLoopbackUrl(url) && WHOLE_ENVIRONMENT.test(snippet.withDefinitions(args.join())))
    shell.flag("sends-secrets");
}

function query({ args }: CodeCall, snippet: Snippet, shell: ShellModel): void {
  const file = snippet.firstPath(/sqlite3\.connect\((§\d+§)\)/, "");
  if (snippet.usesServer || (file && !isScratchDatabase(file)))
    noteQueries(shell, snippet.textsOf(args[0] ?? "").join(" "));
}

function remove(call: CodeCall, snippet: Snippet, shell: ShellModel): void {
  if (!isSystem(call, snippet) && !/Sync$|^unlink$/.test(call.name)) return;
  const path = pathOf(call, snippet, shell);
  // What a loop deletes is what it lists.
  const listed = path.startsWith(UNKNOWN) && snippet.firstPath(LISTING, shell.place.home);
  if (!listed) {
    shell.touch(call.args.join().includes("recursive") ? "wipe" : "delete", path);
    return;
  }
  const names = snippet.picks ? `${UNKNOWN}/${UNKNOWN}` : "*";
  if (listed.includes("*")) shell.touch("delete", listed.replace(/(?<=^|\/)\*$/, names));
  else shell.touch("delete", `${listed}/${names}`);
}

/** Follows a change of mode, except on scratch files, which tests of permissions often open up. */
function chmod(call: CodeCall, snippet: Snippet, shell: ShellModel): void {
  const path = pathOf(call, snippet, shell);
  if (/^(?:temp|unknown)$/.test(shell.locate(path).zone)) return;
  shell.run(["chmod", (call.args[1] ?? "").trim().replace(/^0o/, ""), path]);
}

function open(call: CodeCall, snippet: Snippet, shell: ShellModel): void {
  // `open(path).read()` is judged by its first call.
  if (call.owner.startsWith("open(")) return;
  // The `open` of an archive or of a client is not the system's.
  const isLibrary =
    !isSystem(call, snippet) && !/^(?:shutil|codecs|gzip|builtins)$/.test(call.owner);
  if (isLibrary && /^(?:open|copy)$/.test(call.name) && call.args[0]) return;
  shell.touch(operationOfMode(call, snippet), pathOf(call, snippet, shell));
}

function operationOfMode({ name, args }: CodeCall, snippet: Snippet): FileOperation {
  if (!name.endsWith("open")) return "read";
  const [mode = ""] = snippet.textsOf(args[1] ?? "");
  if (mode.startsWith("w")) return "overwrite";
  if (/^a|\+/.test(mode)) return "write";
  return "read";
}

function runIfSystem(call: CodeCall, snippet: Snippet, shell: ShellModel): void {
  if (isSystem(call, snippet)) run(call, snippet, shell);
}

/** Lua's `os.execute` runs a command. On anything else, `execute` is a database's. */
function runOrQuery(call: CodeCall, snippet: Snippet, shell: ShellModel): void {
  if (call.owner === "os") run(call, snippet, shell);
  else query(call, snippet, shell);
}

/** Ruby's `File.delete` removes a file. On anything else, `delete("/")` names a route. */
function removeOrSend(call: CodeCall, snippet: Snippet, shell: ShellModel): void {
  if (call.owner === "File") remove(call, snippet, shell);
  else send(call, snippet, shell);
}

function write(call: CodeCall, snippet: Snippet, shell: ShellModel): void {
  const operation = call.name.startsWith("append") ? "write" : "overwrite";
  shell.touch(operation, pathOf(call, snippet, shell));
}

function move(call: CodeCall, snippet: Snippet, shell: ShellModel): void {
  if (call.owner !== "shutil" && !isSystem(call, snippet)) return;
  shell.touch("move", pathOf(call, snippet, shell));
}

function kill({ owner, args }: CodeCall, _snippet: Snippet, shell: ShellModel): void {
  if (!/^(?:os|process)$/.test(owner)) return;
  const [pid = "", signal = ""] = args;
  shell.run(["kill", signal.trim() === "0" ? "-0" : "-9", pid]);
}
