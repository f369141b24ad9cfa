import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import { StateFolder } from "./state-folder.ts";

export type Env = Readonly<Record<string, string | undefined>>;

export interface Paths {
  configFile: string;
  state: StateFolder;
}

/** Where this user's configuration and state live: `SANDBOX_HOME`, or else XDG. */
export function locatePaths(env: Env = process.env): Paths {
  if (env.SANDBOX_HOME) {
    const home = resolve(env.SANDBOX_HOME);
    return { configFile: join(home, "config.yaml"), state: new StateFolder(home) };
  }
  const home = env.HOME || homedir();
  // XDG says to ignore a relative path. It would lead into the project, where the agent can write.
  const base = (path = "", usual = ""): string => (isAbsolute(path) ? path : resolve(home, usual));
  return {
    configFile: join(base(env.XDG_CONFIG_HOME, ".config"), "sandbox", "config.yaml"),
    state: new StateFolder(join(base(env.XDG_STATE_HOME, ".local/state"), "sandbox")),
  };
}

/** A file that ships with the package. This module is one folder deep, in `dist/` too. */
export function packagePath(...parts: string[]): string {
  return join(import.meta.dirname, "..", ...parts);
}
