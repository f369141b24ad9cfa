import { chmodSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { messageOf } from "../../common/errors.ts";
import { readTextIfPresent } from "../../common/files.ts";
import { INSIDE } from "../../common/inside.ts";
import { oneLine } from "../../common/text.ts";
import type { Login, Personal } from "../../harnesses/shared/personal.ts";
import type { NetworkMode } from "../../network/schema.ts";
import type { Mount } from "../../runtime/types.ts";
import type { Session } from "../../session/session.ts";
import { type Host, homeOf } from "../../workspace/layout/roots.ts";
import { sandboxGitConfig } from "./git-config.ts";
import { LOGIN_INSIDE } from "./login.ts";
import { PERSONAL_ROOT, sharedMounts } from "./shared.ts";
import { userEnv } from "./user-env.ts";

export interface SetUpOptions extends Host {
  project: string;
  /** An empty place on the host for this run's files. */
  folder: string;
  personal?: Personal;
  /** Share the user's instructions and skills. */
  share: boolean;
  network: NetworkMode;
  /** The image has locales besides C.UTF-8. */
  hasLocales: boolean;
  /** Set when the agent is to use a login of its own. */
  login?: Login;
}

/** The user's own set-up, for one sandbox. */
export interface SetUp {
  env: Record<string, string>;
  mount: Mount;
  /** In the form of `--mount`. */
  extraMounts: string[];
  notices: string[];
  /** Writes the files that `mount` holds. The container may be starting meanwhile. */
  fill(): void;
  /** Puts the instructions and skills where the agent looks for them. */
  link(session: Pick<Session, "exec">): Promise<void>;
}

/** Plans how the user's identity, language, instructions and skills get into one sandbox. */
export function planSetUp(options: SetUpOptions): SetUp {
  const {
    env,
    project,
    folder,
    share,
    login,
    personal: { instructions, shared = [] } = {},
  } = options;
  const { mounts: extraMounts, notices } = sharedMounts(share ? shared : [], options);
  const target = join(PERSONAL_ROOT, "run");
  // Make the files readable whatever the umask, because under root the agent is another user.
  mkdirSync(folder, { recursive: true });
  chmodSync(folder, 0o755);
  const write = (name: string, content: string): void => {
    writeFileSync(join(folder, name), content);
    chmodSync(join(folder, name), 0o644);
  };

  function ownInstructions(path: string): string {
    if (!share) return "";
    try {
      return readTextIfPresent(join(homeOf(env), path)) ?? "";
    } catch (error) {
      notices.push(`~/${path} is not shared. ${messageOf(error)}`);
      return "";
    }
  }

  const variables = userEnv(env, options.hasLocales);
  // The file is the system's config, so that a repository's own identity wins over it.
  variables.GIT_CONFIG_SYSTEM = join(target, "gitconfig");
  if (login?.folderVariable) variables[login.folderVariable] = LOGIN_INSIDE;

  return {
    env: variables,
    mount: { type: "bind", source: folder, target, readOnly: true },
    extraMounts,
    notices,
    fill() {
      write("gitconfig", sandboxGitConfig(project, env));
      if (!instructions) return;
      write("instructions.md", `${sandboxNote(options.network)}\n${ownInstructions(instructions)}`);
    },
    async link(session) {
      if (!instructions && !login && shared.length === 0) return;
      const { stdin, stdout, stderr, exited } = await session.exec([
        `${INSIDE.tools}/link-personal`,
        instructions ?? "",
        login?.file ?? "",
        ...shared,
      ]);
      stdin.end();
      const complaint = (await Promise.all([text(stdout), text(stderr)])).join("");
      await exited;
      if (complaint)
        notices.push(
          `Some of your instructions or skills are missing inside: ${oneLine(complaint)}`,
        );
    },
  };
}

const REACH: Readonly<Record<NetworkMode, string>> = {
  strict: "There is no network, apart from hosts that the user has allowed.",
  packages: "The network reaches package registries, and hosts that the user has allowed.",
  open: "The network reaches the public internet, less a list of blocked services.",
};

/** What the agent is told of where it is, so that it reports a limit and does not fight it. */
function sandboxNote(network: NetworkMode): string {
  return `# You are in a sandbox

- You run in a container. Of the user's files you see only the project and what else was mounted.
- The system is read-only, and there is no sudo. Install tools in the project or under ~/.local.
- ${REACH[network]} A refusal names the \`sandbox allow\` command that lifts it. Only the user can run that, so pass it on.
- Secret files such as .env look empty. Git's hooks and config are read-only; commits work.
- A guard checks each tool call. When it blocks one, tell the user why you wanted it. Do not look for a way around.
`;
}
