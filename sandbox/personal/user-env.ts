import { readlinkSync } from "node:fs";
import type { Env } from "../../common/paths.ts";

/** The terminals that every image has a description of. */
const KNOWN_TERMINALS =
  /^(xterm(-256color|-color)?|(screen|tmux|rxvt-unicode)(-256color)?|linux|vt100|vt220|ansi|dumb)$/;
const GIT_IDENTITY = ["AUTHOR", "COMMITTER"].flatMap((role) => [
  `GIT_${role}_NAME`,
  `GIT_${role}_EMAIL`,
]);

/** The user's time zone and language, and a git identity that is set in variables. */
export function userEnv(
  env: Env,
  hasLocales: boolean,
  localtime = "/etc/localtime",
): Record<string, string> {
  const locale = /^[a-z]{2}(_[A-Z]{2})?(?=$|[.@])/.exec(env.LC_ALL || env.LANG || "")?.[0];
  return defined({
    TZ: timeZone(env.TZ?.replace(/^:/, "") || localtime),
    LANG: locale && `${locale}.UTF-8`,
    // Without its locale, every shell and Perl would warn.
    LC_ALL: locale && !hasLocales ? "C.UTF-8" : undefined,
    ...pick(env, ["LANGUAGE", "NO_COLOR", ...GIT_IDENTITY]),
  });
}

/** What a process on the user's terminal needs to know of it. */
export function terminalEnv(env: Env): Record<string, string> {
  const TERM = KNOWN_TERMINALS.test(env.TERM ?? "") ? env.TERM : "xterm-256color";
  return defined({
    TERM,
    ...pick(env, ["COLORTERM", "COLORFGBG", "TERM_PROGRAM", "TERM_PROGRAM_VERSION"]),
  });
}

/** A zone's name, from itself or from the path of its file. Asking `Intl` would take 20 ms. */
function timeZone(setting: string): string | undefined {
  const nameIn = (path: string): string | undefined =>
    /\/zoneinfo[^/]*\/(?:posix\/)?(.+)$/.exec(path)?.[1];
  try {
    return setting.startsWith("/") ? (nameIn(setting) ?? nameIn(readlinkSync(setting))) : setting;
  } catch {
    return undefined;
  }
}

function pick(env: Env, names: readonly string[]): Env {
  return Object.fromEntries(names.map((name) => [name, env[name]]));
}

function defined(env: Env): Record<string, string> {
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => (value ? [[name, value]] : [])),
  );
}
