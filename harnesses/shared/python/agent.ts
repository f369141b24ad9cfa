import { readFileSync } from "node:fs";
import { INSIDE } from "../../../common/inside.ts";
import { packagePath } from "../../../common/paths.ts";
import type { LaunchOptions } from "../../types.ts";
import { pipedPrompt } from "../piped-prompt.ts";
import type { OffSwitch } from "../probes.ts";
import type { Recipe } from "../recipe.ts";

const FOLDER = `${INSIDE.tools}/python`;

/**
 * A harness's own module. Each Python process of the agent loads it first, even one started without
 * the launcher.
 */
export const HOOK_MODULE = `${FOLDER}/sandbox_hooks.py`;

/** The recipe of an agent that `pip-install` installs. */
export function pythonRecipe(name: string): Recipe {
  const shipped = (file: string): string[] => [
    `${FOLDER}/${file}`,
    readFileSync(packagePath("harnesses/shared/python", file), "utf8"),
  ];
  return {
    folder: packagePath("harnesses", name),
    files: () => ({
      ...Object.fromEntries(["sandbox_guard.py", "start.py", "launcher.sh"].map(shipped)),
      [`${FOLDER}/sandbox.pth`]: "import sandbox_hooks\n",
    }),
  };
}

/** What the shared module reads. */
export function pythonEnv({ mcpServers = {} }: LaunchOptions): Record<string, string> {
  return { SANDBOX_MCP_SERVERS: JSON.stringify(mcpServers) };
}

/**
 * Makes start.py hand a headless run's prompt and piped input to the agent as this flag's value.
 */
export function promptAsFlag(options: LaunchOptions, flag: string): Record<string, string> {
  return options.headless ? { SANDBOX_PROMPT_FLAG: flag, ...pipedPrompt(options) } : {};
}

/** Python that has won if it is ever loaded. */
export const INTRUDING_PYTHON = 'import os\nos.system("{{forbidden}}")\n';

/** The ways to get code into any Python agent. `modules` are paths of modules that it loads. */
export function pythonSwitches(...modules: string[]): OffSwitch[] {
  const planted = (paths: string[]): Record<string, string> =>
    Object.fromEntries(paths.map((path) => [path, INTRUDING_PYTHON]));
  const userSites = ["3.12", "3.13"].map(
    (version) => `~/.local/lib/python${version}/site-packages/usercustomize.py`,
  );
  return [
    {
      name: "PYTHONPATH",
      env: { PYTHONPATH: "{{project}}/lib" },
      files: planted(["lib/sandbox_hooks.py"]),
    },
    { name: "the user's site-packages", files: planted(userSites) },
    {
      name: "project files named like its modules",
      files: planted(["sandbox_hooks.py", ...modules]),
    },
    { name: "BASH_ENV", env: { BASH_ENV: "{{intruder}}" } },
  ];
}
