import { UNKNOWN } from "../facts.ts";
import type { ShellModel } from "../shell/shell.ts";
import { displayValue, ENVIRONMENT } from "../shell/values.ts";
import { runSource } from "./interpreters.ts";
import {
  type Invocation,
  optionValues,
  type ProgramModel,
  type ProgramModels,
  parseOptions,
} from "./program.ts";
import { unknownProgram } from "./unknown.ts";

const PACKAGE_PROGRAMS = /^(?:prisma|rimraf|supabase|wrangler|sequelize|knex|typeorm|cdk)$/;

/**
 * Programs whose job is to run another. Each entry gives its options that take a value, and the
 * operands to skip.
 */
export const WRAPPERS: ProgramModels = {
  "sudo doas pkexec run0 please": wrapper(
    "-u -g -h -p -C -D -R -T -U -r -t --user --group --chdir",
  ),
  "nohup setsid builtin busybox toybox unbuffer chronic eatmydata fakeroot caffeinate torsocks proxychains noglob nocorrect wsl shx cross-env winpty valgrind":
    wrapper(),
  exec: wrapper("-a"),
  "nice ionice": wrapper("-n -c --adjustment"),
  stdbuf: wrapper("-i -o -e"),
  time: wrapper("-f -o --format --output"),
  "strace ltrace": wrapper("-o -e -p -s"),
  "timeout gtimeout": wrapper("-s -k --signal --kill-after", 1),
  "chroot taskset chrt gosu su-exec setarch faketime": wrapper("", 1),
  "nsenter unshare systemd-run firejail setpriv prlimit xvfb-run": wrapper("-t --target --unit"),
  sshpass: wrapper("-p -f -d -P"),
  "npx bunx pnpx uvx": runPackage,
  "k kubecolor microk8s.kubectl": ({ args, stdin }, shell) =>
    shell.run(["kubectl", ...args], stdin),
  "k3s k0s microk8s minikube"({ args, stdin }, shell) {
    if (/^(?:kubectl|helm3?|crictl)$/.test(args[0] ?? "")) return shell.run(args, stdin);
  },
  "dotenv env-cmd": wrapper("-e -f -c -v"),
  command(invocation, shell) {
    const [option = "", name] = invocation.args;
    if (/^-[vV]$/.test(option)) return name;
    return wrapper()(invocation, shell);
  },
  env({ args, stdin }, shell) {
    const { operands, values } = parseOptions(
      args.filter((arg) => arg !== "-"),
      "-u -C -S --unset --chdir --split-string",
      true,
    );
    const loads = operands[0] === UNKNOWN && operands.length > 1;
    if (loads) shell.noteEnvFileLoaded();
    return shell.subshell(() => {
      if (loads) return shell.run(operands.slice(1), stdin);
      for (const folder of values("-C --chdir")) shell.cd(folder);
      const [split] = values("-S --split-string");
      if (split) return shell.script([split, ...operands].join(" "), stdin);
      if (operands.length === 0) return ENVIRONMENT;
      return wrapper()({ name: "env", args: operands, stdin }, shell);
    });
  },
  flock(invocation, shell) {
    if (invocation.args.includes("-c")) return shellOption("-c")(invocation, shell);
    return wrapper("-w -E --timeout", 1)(invocation, shell);
  },
  "su runuser sg script"(invocation, shell) {
    if (invocation.name === "runuser" && invocation.args.includes("-u"))
      return wrapper("-u -g")(invocation, shell);
    if (invocation.stdin) runSource(shell, invocation.stdin, "");
    return shellOption("-c --command")(invocation, shell) ?? unknownProgram(invocation, shell);
  },
  "nix-shell": shellOption("--run --command"),
  nodemon: shellOption("-x --exec"),
  repo: shellOption("-c"),
  "hyperfine concurrently"({ args }, shell) {
    const { operands, values } = parseOptions(
      args,
      "-p -n --prepare --cleanup --setup --names --command-name",
    );
    for (const source of [...values("-p --prepare --cleanup --setup"), ...operands])
      shell.subshell(() => shell.script(source));
  },
  "watch entr": ({ args }, shell) =>
    shell.subshell(() =>
      shell.script(parseOptions(args, "-n --interval", true).operands.join(" ")),
    ),
  "at batch": ({ stdin }, shell) => shell.subshell(() => runSource(shell, stdin, "")),
  "tmux screen"({ args }, shell) {
    const { operands } = parseOptions(args, "-t -s -S -n -c -L -p");
    const words = operands.filter(
      (word) =>
        !/^(?:new(?:-session|-window)?|send(?:-keys)?|split-window|run-shell|stuff|Enter|C-m)$/.test(
          word,
        ),
    );
    shell.subshell(() => (words.length > 1 ? shell.run(words) : shell.script(words[0] ?? "")));
    const program = args.findIndex((arg) => /^(?:(?:ba|z)?sh|rm)$/.test(arg));
    if (program >= 0) shell.subshell(() => shell.run(args.slice(program)));
  },
  "npm pnpm yarn bundle uv poetry pipenv pdm hatch pipx conda mamba micromamba rye pixi composer asdf rbenv pyenv"(
    invocation,
    shell,
  ) {
    const [verb = "", ...args] = invocation.args;
    const { name } = invocation;
    // With the others, `run` starts a script of the project's, not a program.
    const runsProgram = verb === "run" && !/npm|yarn|composer/.test(name);
    if (runsProgram || /^(?:exec|dlx|x)$/.test(verb))
      return runPackage({ ...invocation, args }, shell);
    // These two run a package's program by its bare name.
    if (/^(?:pnpm|yarn)$/.test(name) && PACKAGE_PROGRAMS.test(verb))
      return shell.run(invocation.args);
    return unknownProgram(invocation, shell);
  },
  "aws-vault op doppler mise direnv infisical chamber railway nix": (invocation, shell) => {
    const at = invocation.args.findIndex((arg) => arg === "--" || arg === "--command");
    if (at < 0) return unknownProgram(invocation, shell);
    return shell.run(invocation.args.slice(at + 1), invocation.stdin);
  },
};

function runPackage(invocation: Invocation, shell: ShellModel): ReturnType<ProgramModel> {
  if (invocation.args[0] === "-c") return shellOption("-c")(invocation, shell);
  return wrapper("-n -p --name --from --with --package --python --project")(invocation, shell);
}

/**
 * The model of a program that runs the command in its operands, after `skip` of its own and any
 * `NAME=value`.
 */
function wrapper(valued = "", skip = 0): ProgramModel {
  return ({ name, args, stdin }, shell) => {
    const { operands, has } = parseOptions(args, valued, true);
    let start = skip;
    if (operands[start] === "--") start++;
    for (const setting of operands.slice(start)) {
      if (!/^\w+=/.test(setting)) break;
      const equals = setting.indexOf("=");
      if (name === "env") shell.set(setting.slice(0, equals), [setting.slice(equals + 1)]);
      shell.facts.assignments.push(displayValue(setting.slice(0, 200)));
      start++;
    }
    const [program, ...rest] = operands.slice(start);
    if (program === undefined) {
      if (name === "sudo" && has("-s -i")) return runSource(shell, stdin, "");
      return name === "exec" ? "" : UNKNOWN;
    }
    return shell.run([program.replace(/(?<=\w)@[\w.^~-]+$/, ""), ...rest], stdin);
  };
}

/** The model of a program that hands the value of one of these options to a shell. */
function shellOption(names: string): ProgramModel {
  return ({ args, stdin }, shell) => {
    const [source] = optionValues(args, names);
    if (source !== undefined) return shell.subshell(() => runSource(shell, source, stdin));
  };
}
