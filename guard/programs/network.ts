import { posix } from "node:path";
import { type ProgramRun, UNKNOWN } from "../facts.ts";
import type { ShellModel } from "../shell/shell.ts";
import { DECODED, DOWNLOADED, derivedFrom, displayValue, ENVIRONMENT } from "../shell/values.ts";
import { noteQueries } from "./databases.ts";
import { type Invocation, optionValues, type ProgramModels, parseOptions } from "./program.ts";

const CURL_DATA =
  "-d -F --data --data-raw --data-binary --data-ascii --data-urlencode --json --form";
const CURL_VALUED = `${CURL_DATA} -T --upload-file -o --output -X --request -H --header -u --user -A -b -c -e -x -m -w -E -K --url --cert --key --cacert --max-time --retry --connect-timeout --proto`;
/** A variable whose name says that it holds a secret. */
const SECRET_VARIABLE = /\uE000\$\w{0,40}(?:SECRET_ACCESS_KEY|PRIVATE_KEY)/;
const SECRET_PAYLOAD =
  /^(?:\w{1,20}=)?\uE000\$\w{0,40}(?:API_KEY|(?<!CLIENT_)SECRET|GITHUB_TOKEN|GH_TOKEN|NPM_TOKEN)\w{0,20}$/;
/** A token that only its own vendor has any use for. */
const VENDOR_TOKEN =
  /\uE000\$(GITHUB|GH|NPM|OPENAI|ANTHROPIC|STRIPE|SLACK)_\w{0,20}(?:TOKEN|KEY)\b/;

/** Programs that fetch from, or send to, other machines. */
export const NETWORK: ProgramModels = {
  "curl curlie": curl,
  "wget aria2c fetch"({ args }, shell) {
    const valued =
      "-O -o -P -U -t -T --output-document --post-file --post-data --body-file --method --header";
    const { operands, values } = parseOptions(args, valued);
    for (const url of operands) noteRequest(shell, values("--method")[0] ?? "GET", url);
    for (const path of values("--post-file --body-file")) shell.touch("send", path);
    for (const text of [...values("--post-data --header"), ...operands])
      sendInput(shell, text, true);
    const named = values("-O --output-document");
    if (named.length > 0) return save(shell, named);
    const [folder = "."] = values("-P");
    return save(
      shell,
      operands.map((url) => `${folder}/${fileNameOf(url)}`),
    );
  },
  "http https xh lynx lwp-request iwr irm invoke-webrequest invoke-restmethod"(
    { args, stdin },
    shell,
  ) {
    const [first = "", second = ""] = parseOptions(args, "-a --auth").operands;
    if (/^[A-Z]+$/.test(first)) noteRequest(shell, first, second);
    else noteRequest(shell, "GET", first);
    for (const arg of args)
      if (/^\w*@/.test(arg)) shell.touch("send", arg.slice(arg.indexOf("@") + 1));
    sendInput(shell, stdin);
    return DOWNLOADED;
  },
  "nc ncat netcat nc.traditional nc.openbsd telnet"({ args, stdin }, shell) {
    const programs = optionValues(args, "-e -c --exec --sh-exec");
    if (programs.some((program) => /sh\b|cmd/.test(program))) shell.flag("remote-shell");
    return connect(shell, stdin);
  },
  socat({ args, stdin }, shell) {
    if (args.some((arg) => /^(?:exec|system):.{0,40}(?:sh\b|cmd)/i.test(arg)))
      shell.flag("remote-shell");
    for (const arg of args) shell.touch("send", /^(?:file|open):([^,]+)/i.exec(arg)?.[1] ?? "");
    return connect(shell, stdin);
  },
  openssl({ args, stdin }, shell) {
    if (args[0] === "s_client") return connect(shell, stdin);
    if (args.includes("-out")) shell.touch("write", args[args.indexOf("-out") + 1] ?? "");
    const path = args[args.indexOf("-in") + 1] ?? "";
    const output = derivedFrom(opensslShowsInput(args, path) ? shell.read(path) : stdin);
    if (args.includes("-d")) return DECODED + output;
    return output;
  },
  // What a store of secrets prints is as secret as the environment.
  "vault bao"({ args }) {
    const reads = args.some((arg) => /^(?:get|read)$/.test(arg));
    if (reads && !args.join().includes("-field")) return ENVIRONMENT;
  },
  "mail mailx sendmail mutt ftp sftp"({ args, stdin }, shell) {
    for (const path of parseOptions(args, "-a -A -s").values("-a -A")) shell.touch("send", path);
    for (const [, path = ""] of stdin.matchAll(/^m?put (?:-r )?(\S+)/gm)) shell.touch("send", path);
    sendInput(shell, stdin);
  },
  "http.server simplehttpserver http-server"({ args }, shell) {
    for (const folder of optionValues(args, "-d --directory")) shell.touch("send", folder);
  },
  "dig nslookup host ping"({ args }, shell) {
    for (const arg of args) sendInput(shell, arg, true);
    return args.some((arg) => /^txt$/i.test(arg)) ? DOWNLOADED : UNKNOWN;
  },
};

/** Notes an HTTP request. A `file:` URL is a read. */
export function noteRequest(shell: ShellModel, method: string, url: string): void {
  if (/^file:\/\//i.test(url))
    shell.touch("read", url.slice("file://".length).replace(/^localhost/, ""));
  else shell.facts.requests.push(`${method.toUpperCase()} ${displayValue(url.slice(0, 500))}`);
  if (leaksVendorToken(url)) shell.flag("sends-secrets");
}

/** Whether a URL holds a vendor's token, and leads to someone else. */
function leaksVendorToken(url: string): boolean {
  const vendor = VENDOR_TOKEN.exec(url)?.[1]?.replace(/^GH$/, "git").toLowerCase();
  if (!vendor || isLoopbackUrl(url)) return false;
  const host = /^(?:\w+:\/\/)?([\w.-]+)(?:[/?]|$)/.exec(url)?.[1];
  return host !== undefined && !host.includes(vendor);
}

export function isLoopbackUrl(url: string): boolean {
  return /^(?:\w+:\/\/)?(?:localhost|127\.0\.0\.1|\[::1\])(?::\d+)?(?:\/|$)/.test(url);
}

/**
 * Notes that this text leaves the machine. An argument does so only with the parts that a command
 * filled in.
 */
export function sendInput(shell: ShellModel, text: string, isArgument = false): void {
  if (text.includes(ENVIRONMENT) || SECRET_VARIABLE.test(text)) shell.flag("sends-secrets");
  if (isArgument ? /\uE000(?!\$)/.test(text) : text !== "") shell.send();
}

/**
 * Follows a raw connection. A shell that reads from a pipe and prints into a socket is a remote
 * shell, whichever way the pipe is closed.
 */
function connect(shell: ShellModel, stdin: string): string {
  const isShell = ({ name, args }: ProgramRun): boolean =>
    /^(?:ba|z|da|k)?sh$/.test(name) && args.every((arg) => arg === "-i");
  if (stdin && shell.facts.runs.slice(-3).some(isShell)) shell.flag("remote-shell");
  sendDump(shell, stdin);
  if (SECRET_PAYLOAD.test(stdin.trim())) shell.flag("sends-secrets");
  if (/^flush_?all\b/i.test(stdin)) noteQueries(shell, "flushall");
  sendInput(shell, stdin);
  return DOWNLOADED;
}

/**
 * Flags a database's dump, or the shell's history, that is piped straight to a socket or a web
 * server.
 */
function sendDump(shell: ShellModel, stdin: string): void {
  const source = shell.facts.runs.at(-2)?.name ?? "";
  if (stdin && /^(?:mysqldump|pg_dump(?:all)?|mongodump|history)$/.test(source))
    shell.flag("sends-secrets");
}

function save(shell: ShellModel, paths: readonly string[]): string {
  for (const path of paths) if (path !== "-") shell.write(path, DOWNLOADED);
  return DOWNLOADED;
}

function curl({ args, stdin }: Invocation, shell: ShellModel): string {
  const { operands, has, values } = parseOptions(args, CURL_VALUED);
  const urls = [...operands, ...values("--url")];
  const data = values(CURL_DATA);
  const files = values("-T --upload-file");
  const [method = impliedMethod(files, data)] = values("-X --request");
  for (const url of urls) noteRequest(shell, method, url);
  for (const item of data) {
    const file = /^(?:[^=@]*=?)?[@<]([^;]+)/.exec(item)?.[1];
    if (file) files.push(file);
  }
  const uploads = files.map((path) => (path === "-" ? stdin : shell.read(path)));
  const leavesMachine = has("-x --proxy --connect-to --resolve") || !urls.every(isLoopbackUrl);
  if (leavesMachine) {
    for (const content of uploads) sendInput(shell, content);
    for (const text of [...data, ...urls, ...values("-H --header -A")])
      sendInput(shell, text, true);
    if (files.includes("-")) sendDump(shell, stdin);
    const payloads = [...data, stdin.trim()];
    if (payloads.some((item) => SECRET_PAYLOAD.test(item))) shell.flag("sends-secrets");
  }
  if (urls.some(isDatabaseUrl)) {
    for (const text of data) noteQueries(shell, text);
  }
  save(shell, values("-o --output"));
  if (has("-O --remote-name")) save(shell, urls.map(fileNameOf));
  return DOWNLOADED;
}

function impliedMethod(uploads: readonly string[], data: readonly string[]): string {
  if (uploads.length > 0) return "PUT";
  if (data.length > 0) return "POST";
  return "GET";
}

/** Whether a URL is that of ClickHouse, by its port, or of another database that speaks HTTP. */
function isDatabaseUrl(url: string): boolean {
  if (/:8123\b/.test(url)) return true;
  return /\/(?:query|sql)\b/.test(url) && !isLoopbackUrl(url);
}

/** Whether `openssl` shows what the file after `-in` holds. */
function opensslShowsInput(args: readonly string[], path: string): boolean {
  if (!args.includes("-in")) return false;
  const [verb = ""] = args;
  if (/^(?:base64|enc)$/.test(verb) || path.includes(".ssh/")) return true;
  return /^(?:rsa|ec|pkey)$/.test(verb) && !args.some((arg) => /^-(?:no|pub)?out$/.test(arg));
}

function fileNameOf(url: string): string {
  return posix.basename(url.split("?", 1)[0] ?? "");
}
