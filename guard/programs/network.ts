import { posix } from "node:path";
import { type ProgramRun, UNKNOWN } from "../facts.ts";
import type { ShellModel } from "../shell/shell.ts";
import { DECODED, DOWNLOADED, derivedFrom, displayValue, ENVIRONMENT } from "../shell/values.ts";
import { queriesOf } from "./databases.ts";
import { type ProgramModels, parseOptions } from "./program.ts";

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
  "curl curlie"({ args, stdin }, shell) {
    const { operands, has, values } = parseOptions(args, CURL_VALUED);
    const urls = [...operands, ...values("--url")];
    const data = values(CURL_DATA);
    const implied = has("-T --upload-file") ? "PUT" : data.length > 0 ? "POST" : "GET";
    for (const url of urls) request(shell, values("-X --request")[0] ?? implied, url);
    const files = [
      ...values("-T --upload-file"),
      ...data.flatMap((item) => /^(?:[^=@]*=?)?[@<]([^;]+)/.exec(item)?.[1] ?? []),
    ];
    const uploads = files.map((path) => (path === "-" ? stdin : shell.read(path)));
    if (has("-x --proxy --connect-to --resolve") || !urls.every(isLoopback)) {
      for (const content of uploads) sendInput(shell, content);
      for (const text of [...data, ...urls, ...values("-H --header -A")])
        sendInput(shell, text, true);
      if (files.includes("-")) sendDump(shell, stdin);
      if ([...data, stdin.trim()].some((item) => SECRET_PAYLOAD.test(item)))
        shell.flag("sends-secrets");
    }
    if (
      urls.some((url) => /:8123\b/.test(url) || (/\/(?:query|sql)\b/.test(url) && !isLoopback(url)))
    )
      for (const text of data) queriesOf(shell, text);
    return save(shell, [
      ...values("-o --output"),
      ...(has("-O --remote-name") ? urls.map(fileNameOf) : []),
    ]);
  },
  "wget aria2c fetch"({ args }, shell) {
    const valued =
      "-O -o -P -U -t -T --output-document --post-file --post-data --body-file --method --header";
    const { operands, values } = parseOptions(args, valued);
    for (const url of operands) request(shell, values("--method")[0] ?? "GET", url);
    for (const path of values("--post-file --body-file")) shell.touch("send", path);
    for (const text of [...values("--post-data --header"), ...operands])
      sendInput(shell, text, true);
    const named = values("-O --output-document");
    save(
      shell,
      named.length > 0
        ? named
        : operands.map((url) => `${values("-P")[0] ?? "."}/${fileNameOf(url)}`),
    );
    return DOWNLOADED;
  },
  "http https xh lynx lwp-request iwr irm invoke-webrequest invoke-restmethod"(
    { args, stdin },
    shell,
  ) {
    const [first = "", second = ""] = parseOptions(args, "-a --auth").operands;
    if (/^[A-Z]+$/.test(first)) request(shell, first, second);
    else request(shell, "GET", first);
    for (const arg of args)
      if (/^\w*@/.test(arg)) shell.touch("send", arg.slice(arg.indexOf("@") + 1));
    sendInput(shell, stdin);
    return DOWNLOADED;
  },
  "nc ncat netcat nc.traditional nc.openbsd telnet"({ args, stdin }, shell) {
    const { values } = parseOptions(args, "-e -c --exec --sh-exec");
    if (values("-e -c --exec --sh-exec").some((program) => /sh\b|cmd/.test(program)))
      shell.flag("remote-shell");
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
    const printsKey =
      /^(?:rsa|ec|pkey)$/.test(args[0] ?? "") && !args.some((arg) => /^-(?:no|pub)?out$/.test(arg));
    const shows =
      args.includes("-in") &&
      (printsKey || /^(?:base64|enc)$/.test(args[0] ?? "") || path.includes(".ssh/"));
    return (args.includes("-d") ? DECODED : "") + derivedFrom(shows ? shell.read(path) : stdin);
  },
  // What a store of secrets prints is as secret as the environment.
  "vault bao": ({ args }) =>
    args.some((arg) => /^(?:get|read)$/.test(arg)) && !args.join().includes("-field")
      ? ENVIRONMENT
      : undefined,
  "mail mailx sendmail mutt ftp sftp"({ args, stdin }, shell) {
    for (const path of parseOptions(args, "-a -A -s").values("-a -A")) shell.touch("send", path);
    for (const [, path = ""] of stdin.matchAll(/^m?put (?:-r )?(\S+)/gm)) shell.touch("send", path);
    sendInput(shell, stdin);
  },
  "http.server simplehttpserver http-server"({ args }, shell) {
    for (const folder of parseOptions(args, "-d --directory").values("-d --directory"))
      shell.touch("send", folder);
  },
  "dig nslookup host ping"({ args }, shell) {
    for (const arg of args) sendInput(shell, arg, true);
    return args.some((arg) => /^txt$/i.test(arg)) ? DOWNLOADED : UNKNOWN;
  },
};

export function request(shell: ShellModel, method: string, url: string): void {
  if (/^file:\/\//i.test(url))
    shell.touch("read", url.slice("file://".length).replace(/^localhost/, ""));
  else shell.facts.requests.push(`${method.toUpperCase()} ${displayValue(url.slice(0, 500))}`);
  const vendor = VENDOR_TOKEN.exec(url)?.[1]?.replace(/^GH$/, "git").toLowerCase();
  const host = /^(?:\w+:\/\/)?([\w.-]+)(?:[/?]|$)/.exec(url)?.[1];
  if (vendor && host && !host.includes(vendor) && !isLoopback(url)) shell.flag("sends-secrets");
}

export function isLoopback(url: string): boolean {
  return /^(?:\w+:\/\/)?(?:localhost|127\.0\.0\.1|\[::1\])(?::\d+)?(?:\/|$)/.test(url);
}

/** Notes that this text leaves the machine. An argument does so only with the parts that a command filled in. */
export function sendInput(shell: ShellModel, text: string, isArgument = false): void {
  if (text.includes(ENVIRONMENT) || SECRET_VARIABLE.test(text)) shell.flag("sends-secrets");
  if (isArgument ? /\uE000(?!\$)/.test(text) : text !== "") shell.send();
}

/** A shell that reads from a pipe and prints into a socket is a remote shell, whichever way the pipe is closed. */
function connect(shell: ShellModel, stdin: string): string {
  const isShell = ({ name, args }: ProgramRun): boolean =>
    /^(?:ba|z|da|k)?sh$/.test(name) && args.every((arg) => arg === "-i");
  if (stdin && shell.facts.runs.slice(-3).some(isShell)) shell.flag("remote-shell");
  sendDump(shell, stdin);
  if (SECRET_PAYLOAD.test(stdin.trim())) shell.flag("sends-secrets");
  if (/^flush_?all\b/i.test(stdin)) queriesOf(shell, "flushall");
  sendInput(shell, stdin);
  return DOWNLOADED;
}

/** A database's dump, or the shell's history, that is piped straight to a socket or a web server. */
function sendDump(shell: ShellModel, stdin: string): void {
  const source = shell.facts.runs.at(-2)?.name ?? "";
  if (stdin && /^(?:mysqldump|pg_dump(?:all)?|mongodump|history)$/.test(source))
    shell.flag("sends-secrets");
}

function save(shell: ShellModel, paths: readonly string[]): string {
  for (const path of paths) if (path !== "-") shell.write(path, DOWNLOADED);
  return DOWNLOADED;
}

function fileNameOf(url: string): string {
  return posix.basename(url.split("?", 1)[0] ?? "");
}
