import { spawnSync } from "node:child_process";
import type { Env } from "../../common/paths.ts";
import { gitEnv } from "../../workspace/git/run.ts";

/** Only these are carried in. The others can name programs, keys and credential helpers. */
const CARRIED = String.raw`^(user\.(name|email)|init\.defaultbranch)$`;
const LOCATORS = [
  "HOME",
  "XDG_CONFIG_HOME",
  "GIT_CONFIG_GLOBAL",
  "GIT_CONFIG_SYSTEM",
  "GIT_CONFIG_NOSYSTEM",
];

/** A git config file with the name and address that the host's git would commit under in this project. */
export function gitIdentity(project: string, env: Env): string {
  // Reading the config runs nothing that it names. In the project, `includeIf` sections apply.
  const { stdout } = spawnSync("git", ["config", "-z", "--get-regexp", CARRIED], {
    cwd: project,
    env: {
      PATH: gitEnv([project]).PATH,
      ...Object.fromEntries(LOCATORS.map((name) => [name, env[name]])),
    },
    encoding: "utf8",
    stdio: ["ignore", "pipe", "ignore"],
    timeout: 3000,
  });
  const sections = [...(stdout ?? "").matchAll(/(\w+)\.(\w+)\n([^\0]*)\0/g)].map(
    ([, section, key, value = ""]) => `[${section}]\n\t${key} = ${quote(value)}\n`,
  );
  return ["[include]\n\tpath = /etc/gitconfig\n", ...sections].join("");
}

function quote(value: string): string {
  return `"${value.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
}
