import { UNKNOWN } from "../facts.ts";
import type { ShellModel } from "../shell/shell.ts";
import { DOWNLOADED, unsetVariable } from "../shell/values.ts";
import { noteQueries } from "./databases.ts";
import { runSource } from "./interpreters.ts";
import { isLoopbackUrl, sendInput } from "./network.ts";
import {
  argsAfter,
  argsBefore,
  type Invocation,
  optionValues,
  type ProgramModels,
  parseOptions,
} from "./program.ts";

const CONTAINER_OPTIONS =
  "-e -u -w -v -p -h -l -m --env --env-file --user --workdir --volume --publish --name --network --net --mount --entrypoint --platform --label --memory --cpus --gpus --restart --add-host --cap-add --cap-drop --device --pid --link --volumes-from --security-opt --hostname --index";

/** Programs that run a command on another machine or in a container, or copy files to one. */
export const REMOTES: ProgramModels = {
  "ssh autossh mosh"({ args, stdin }, shell) {
    const valued = "-b -c -D -E -e -F -I -i -J -L -l -M -m -O -o -p -Q -R -S -W -w";
    const afterHost = parseOptions(args, valued, true).operands.slice(1);
    const command = parseOptions(afterHost, valued, true).operands.join(" ");
    for (const arg of args)
      if (/^(?:Proxy|Local)Command=/i.test(arg))
        runRemotely(shell, arg.slice(arg.indexOf("=") + 1));
    sendInput(shell, stdin);
    if (command) runRemotely(shell, command, stdin);
    else runRemotely(shell, stdin);
    return command.startsWith("cat ") ? DOWNLOADED : UNKNOWN;
  },
  "docker podman nerdctl docker-compose podman-compose finch"({ args, stdin }, shell) {
    const at = args.slice(0, 12).findIndex((arg) => arg === "exec" || arg === "run");
    if (args[0] === "cp") shell.touch("read", (args[1] ?? "").replace(/^[^/:]+:/, ""));
    if (at < 0) return listsAll(args) ? "*" : UNKNOWN;
    const { operands, values } = parseOptions(args.slice(at + 1), CONTAINER_OPTIONS, true);
    for (const volume of values("-v --volume")) shell.touch("read", volume.split(":")[0] ?? "");
    // Some images, such as a cloud's command line, start their program themselves.
    const image = /\b(aws|terraform|kubectl|helm)(?:-cli)?(?::|$)/.exec(operands[0] ?? "")?.[1];
    if (image) operands[0] = image;
    else operands.shift();
    const command = [...values("--entrypoint"), ...operands];
    return shell.subshell(() => shell.run(command, stdin), UNKNOWN);
  },
  "kubectl oc lxc incus multipass limactl"({ args, stdin }, shell) {
    const at = args.findIndex((arg) => /^(?:exec|run|debug|rsh)$/.test(arg));
    if (at < 0) return;
    const command =
      argsAfter(args, "--") ?? parseOptions(args.slice(at + 1), "-n -c", true).operands.slice(1);
    return shell.subshell(() => shell.run(command, stdin), UNKNOWN);
  },
  "gcloud vagrant fly flyctl az aws gsutil bq wrangler turso gh"(invocation, shell) {
    const { name, args, run } = invocation;
    const valued =
      "--command -C -c --scripts --sql --ddl --query-string --statement --endpoint-url";
    const { operands, values } = parseOptions(args, valued);
    const isSql = /^(?:bq|wrangler|turso)$/.test(name);
    for (const text of values("--command -C -c --scripts")) {
      if (isSql) noteQueries(shell, text);
      else runRemotely(shell, text);
    }
    for (const text of values("--sql --ddl --query-string --statement")) noteQueries(shell, text);
    if (isSql) for (const text of operands.slice(1)) noteQueries(shell, text);
    const command = argsAfter(args, "--");
    if (command && operands.includes("ssh")) runRemotely(shell, command.join(" "));
    for (const [, text = ""] of args.join().matchAll(/\bcommands"?[=:] ?\[?"([^"]*)"/g))
      runRemotely(shell, text);
    upload(invocation, operands, shell);
    // `aws ... help` shows a manual, and an endpoint on this machine is an emulator.
    const isLocal = values("--endpoint-url").some(isLoopbackUrl);
    const showsHelp = name === "aws" && args.at(-1) === "help";
    if (run && (isLocal || showsHelp)) run.args = [];
    if (name === "gh" && args.join(" ") === "auth token") return unsetVariable("GH_TOKEN");
    if (operands.at(-1) === "-" || operands.includes("cat")) return DOWNLOADED;
  },
  "heroku adb"({ args }, shell) {
    const at = args.findIndex((arg) => arg === "run" || arg === "shell");
    if (at >= 0)
      runRemotely(shell, parseOptions(args.slice(at + 1), "-a --app", true).operands.join(" "));
    if (!args[0]?.endsWith("psql")) return;
    for (const text of optionValues(args, "-c --command")) noteQueries(shell, text);
  },
  ansible({ args }, shell) {
    for (const text of optionValues(args, "-a --args")) {
      const path = /\b(?:path|dest)=(\S+)/.exec(text)?.[1];
      if (path && text.includes("state=absent")) shell.touch("wipe", path);
      else runRemotely(shell, text);
    }
  },
  "pssh parallel-ssh pdsh clush salt"({ args }, shell) {
    const { operands } = parseOptions(args, "-h -H -w -l -g -p -t", true);
    runRemotely(shell, operands.slice(operands.indexOf("cmd.run") + 1).join(" "));
  },
};

/** Whether it lists every container or image, for which `*` then stands. */
function listsAll(args: readonly string[]): boolean {
  const { operands, has } = parseOptions(args, "-f --filter --format");
  return (
    /^(?:ps|images|\w+ (?:ls|list))$/.test(operands.join(" ")) && !has("-f -l -n --filter --latest")
  );
}

/**
 * Follows source that runs on another machine. The other side's folder is not known, but its system
 * and home matter as much as ours.
 */
function runRemotely(shell: ShellModel, source: string, stdin = ""): void {
  shell.subshell(() => runSource(shell, source, stdin), "/home/remote");
}

function upload({ stdin }: Invocation, operands: readonly string[], shell: ShellModel): void {
  // The bucket need not be the last operand, since the values of later options may follow it.
  const bucket = operands.findLastIndex((word) => /^(?:s3|gs):\/\//.test(word));
  const verb = bucket >= 0 ? /^(?:cp|sync|mv|rsync)$/ : /^(?:gist|upload)$/;
  const at = operands.findIndex((word) => verb.test(word));
  if (at < 0) return;
  sendInput(shell, stdin);
  for (const path of argsBefore(operands, bucket).slice(at + 1)) shell.touch("send", path);
}
