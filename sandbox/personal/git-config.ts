import { spawnSync } from "node:child_process";
import { debugLog } from "../../common/debug.ts";
import type { Env } from "../../common/paths.ts";
import { gitEnv } from "../../workspace/git/run.ts";

const debug = debugLog("personal");

/** The settings that are carried in. Others can name programs, keys and credential helpers. */
const CARRIED = String.raw`^(user\.(name|email)|init\.defaultbranch)$`;
/**
 * Keeps the image's own config, and trusts every repository. Under Docker Desktop the root of a
 * bind mount can report owner 0, and git would refuse it for "dubious ownership".
 */
const FIXED = "[include]\n\tpath = /etc/gitconfig\n[safe]\n\tdirectory = *\n";
/** The variables that tell git where its config is. */
const LOCATORS = [
  "HOME",
  "XDG_CONFIG_HOME",
  "GIT_CONFIG_GLOBAL",
  "GIT_CONFIG_SYSTEM",
  "GIT_CONFIG_NOSYSTEM",
];

/**
 * The system-wide git config of a sandbox. It has the name and address that the host's git would
 * commit under in this project.
 */
export function sandboxGitConfig(project: string, env: Env): string {
  // Reading the config runs nothing that it names. In the project, `includeIf` sections apply.
  // execa is not used here: this is part of every start, and loading it takes about 30 ms.
  const { stdout, error } = spawnSync("git", ["config", "-z", "--get-regexp", CARRIED], {
    cwd: project,
    env: {
      PATH: gitEnv([project]).PATH,
      ...Object.fromEntries(LOCATORS.map((name) => [name, env[name]])),
    },
    encoding: "utf8",
    stdio: ["ignore", "pipe", "ignore"],
    timeout: 3000,
  });
  if (error) debug.dropped("read the git identity")(error);
  const sections = [...(stdout ?? "").matchAll(/(\w+)\.(\w+)\n([^\0]*)\0/g)].map(
    ([, section, key, value = ""]) => `[${section}]\n\t${key} = ${quote(value)}\n`,
  );
  return FIXED + sections.join("");
}

function quote(value: string): string {
  return `"${value.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
}
