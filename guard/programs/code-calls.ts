import { UNKNOWN } from "../facts.ts";
import type { ShellModel } from "../shell/shell.ts";
import { DOWNLOADED } from "../shell/values.ts";
import { analyseCode } from "./code.ts";
import { isScratch, queriesOf } from "./databases.ts";
import { isLoopback, request } from "./network.ts";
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
  [
    /^(?:run|call|exec)$/,
    (call, snippet, shell) => isSystem(call, snippet) && run(call, snippet, shell),
  ],
  [
    /^(?:execute|executescript|query)$/,
    (call, ...rest) => (call.owner === "os" ? run : query)(call, ...rest),
  ],
  [
    /^(?:rmtree|remove_tree|rm_rf|rm_r|remove_dir|remove_entry(?:_secure)?|rimraf|removeSync|emptyDir(?:Sync)?|removedirs)$/,
    (call, snippet, shell) => shell.touch("wipe", pathOf(call, snippet, shell)),
  ],
  [/^(?:remove|unlink(?:Sync)?|rm(?:Sync|_f)?|rmdir(?:Sync)?|truncate(?:Sync)?)$/, remove],
  [
    /^(?:open|fopen|readFile(?:Sync)?|createReadStream|read(?:_text|_bytes|lines|file|TextFile)?|file_get_contents|copy(?:2|file|tree|FileSync)?)$/,
    open,
  ],
  [
    /^(?:(?:write|append)File(?:Sync)?|write_text|write_bytes|file_put_contents)$/,
    (call, snippet, shell) =>
      shell.touch(
        call.name.startsWith("append") ? "write" : "overwrite",
        pathOf(call, snippet, shell),
      ),
  ],
  [
    /^(?:rename(?:Sync)?|move)$/,
    (call, snippet, shell) =>
      (call.owner === "shutil" || isSystem(call, snippet)) &&
      shell.touch("move", pathOf(call, snippet, shell)),
  ],
  [/^chdir$/, (call, snippet, shell) => shell.cd(pathOf(call, snippet, shell))],
  [/^chmod(?:Sync)?$/, chmod],
  [
    /^kill$/,
    ({ owner, args }, _, shell) =>
      /^(?:os|process)$/.test(owner) &&
      shell.run(["kill", args[1]?.trim() === "0" ? "-0" : "-9", args[0] ?? ""]),
  ],
  // On anything but Ruby's `File`, `delete("/")` is a route.
  [/^delete$/, (call, ...rest) => (call.owner === "File" ? remove : send)(call, ...rest)],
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

/** In `Path("x").unlink()` the path comes before the call. */
function pathOf(
  { owner, name, args: [first = ""] }: CodeCall,
  snippet: Snippet,
  shell: ShellModel,
): string {
  const subject = owner.includes("Path") || /_(?:text|bytes)$/.test(name) ? owner : first || owner;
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
  request(shell, /^(?:post|put|delete)$/.test(name) && !snippet.isMocked ? name : "GET", url);
  if (!isLoopback(url) && WHOLE_ENVIRONMENT.test(snippet.withDefinitions(args.join())))
    shell.flag("sends-secrets");
}

function query({ args }: CodeCall, snippet: Snippet, shell: ShellModel): void {
  const file = snippet.firstPath(/sqlite3\.connect\((§\d+§)\)/, "");
  if (snippet.usesServer || (file && !isScratch(file)))
    queriesOf(shell, snippet.textsOf(args[0] ?? "").join(" "));
}

function remove(call: CodeCall, snippet: Snippet, shell: ShellModel): void {
  if (!isSystem(call, snippet) && !/Sync$|^unlink$/.test(call.name)) return;
  const path = pathOf(call, snippet, shell);
  // What a loop deletes is what it lists.
  const listed = path.startsWith(UNKNOWN) && snippet.firstPath(LISTING, shell.place.home);
  const some = snippet.picks ? `${UNKNOWN}/${UNKNOWN}` : "*";
  if (listed)
    shell.touch(
      "delete",
      listed.includes("*") ? listed.replace(/(?<=^|\/)\*$/, some) : `${listed}/${some}`,
    );
  else shell.touch(call.args.join().includes("recursive") ? "wipe" : "delete", path);
}

/** Tests of permissions open up their own scratch files all the time. */
function chmod(call: CodeCall, snippet: Snippet, shell: ShellModel): void {
  const path = pathOf(call, snippet, shell);
  if (/^(?:temp|unknown)$/.test(shell.locate(path).zone)) return;
  shell.run(["chmod", (call.args[1] ?? "").trim().replace(/^0o/, ""), path]);
}

function open(call: CodeCall, snippet: Snippet, shell: ShellModel): void {
  // `open(path).read()` is judged by its first call, and an archive's or a client's `open` is not the system's.
  const isLibrary =
    !isSystem(call, snippet) && !/^(?:shutil|codecs|gzip|builtins)$/.test(call.owner);
  if (
    call.owner.startsWith("open(") ||
    (isLibrary && /^(?:open|copy)$/.test(call.name) && call.args[0])
  )
    return;
  const mode = call.name.endsWith("open") ? (snippet.textsOf(call.args[1] ?? "")[0] ?? "") : "";
  shell.touch(
    /^w/.test(mode) ? "overwrite" : /^a|\+/.test(mode) ? "write" : "read",
    pathOf(call, snippet, shell),
  );
}
