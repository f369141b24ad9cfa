import { readlinkSync } from "node:fs";
import { debugLog } from "../../common/debug.ts";
import type { Env } from "../../common/paths.ts";

const debug = debugLog("personal");

/** The terminals that every image has a description of. */
const KNOWN_TERMINALS =
  /^(xterm(-256color|-color)?|(screen|tmux|rxvt-unicode)(-256color)?|linux|vt100|vt220|ansi|dumb)$/;
const TERMINAL_VARIABLES = ["COLORTERM", "COLORFGBG", "TERM_PROGRAM", "TERM_PROGRAM_VERSION"];
const USER_VARIABLES = [
  "LANGUAGE",
  "NO_COLOR",
  "GIT_AUTHOR_NAME",
  "GIT_AUTHOR_EMAIL",
  "GIT_COMMITTER_NAME",
  "GIT_COMMITTER_EMAIL",
];

/** The variables that carry the user's time zone, language and git identity into a sandbox. */
export function userEnv(
  env: Env,
  hasLocales: boolean,
  localtime = "/etc/localtime",
): Record<string, string> {
  const variables = pickSet(env, USER_VARIABLES);
  const zone = timeZoneName(env.TZ?.replace(/^:/, "") || localtime);
  if (zone) variables.TZ = zone;
  const locale = /^[a-z]{2}(_[A-Z]{2})?(?=$|[.@])/.exec(env.LC_ALL || env.LANG || "")?.[0];
  if (!locale) return variables;
  variables.LANG = `${locale}.UTF-8`;
  // In an image that lacks the locale, every shell and Perl would warn about it.
  if (!hasLocales) variables.LC_ALL = "C.UTF-8";
  return variables;
}

/** The variables that describe the user's terminal to a process inside. */
export function terminalEnv(env: Env): Record<string, string> {
  const { TERM = "" } = env;
  return {
    TERM: KNOWN_TERMINALS.test(TERM) ? TERM : "xterm-256color",
    ...pickSet(env, TERMINAL_VARIABLES),
  };
}

/** Reads a zone's name from itself, or from the path of its file. Asking `Intl` takes 20 ms. */
function timeZoneName(setting: string): string | undefined {
  if (!setting.startsWith("/")) return setting;
  const nameIn = (path: string): string | undefined =>
    /\/zoneinfo[^/]*\/(?:posix\/)?(.+)$/.exec(path)?.[1];
  try {
    return nameIn(setting) ?? nameIn(readlinkSync(setting));
  } catch (error) {
    debug.dropped("find the time zone")(error);
    return undefined;
  }
}

/** Those of the named variables that are set and not empty. */
function pickSet(env: Env, names: readonly string[]): Record<string, string> {
  const picked: Record<string, string> = {};
  for (const name of names) {
    const value = env[name];
    if (value) picked[name] = value;
  }
  return picked;
}
