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
import { gitIdentity } from "./git-identity.ts";
import { LOGIN_INSIDE } from "./login.ts";
import { sandboxNote } from "./note.ts";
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
  // Whatever the umask: under root the agent is another user.
  mkdirSync(folder, { recursive: true });
  chmodSync(folder, 0o755);
  const write = (name: string, content: string): void => {
    writeFileSync(join(folder, name), content);
    chmodSync(join(folder, name), 0o644);
  };

  function ownInstructions(path: string): string {
    try {
      return readTextIfPresent(join(homeOf(env), path)) ?? "";
    } catch (error) {
      notices.push(`~/${path} is not shared. ${messageOf(error)}`);
      return "";
    }
  }

  return {
    // As the system's config, the identity yields to that of a repository.
    env: {
      ...userEnv(env, options.hasLocales),
      GIT_CONFIG_SYSTEM: join(target, "gitconfig"),
      ...(login?.folderVariable && { [login.folderVariable]: LOGIN_INSIDE }),
    },
    mount: { type: "bind", source: folder, target, readOnly: true },
    extraMounts,
    notices,
    fill() {
      write("gitconfig", gitIdentity(project, env));
      if (instructions)
        write(
          "instructions.md",
          `${sandboxNote(options.network)}\n${share ? ownInstructions(instructions) : ""}`,
        );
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
