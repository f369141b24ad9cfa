import { packagePath } from "../../common/paths.ts";
import {
  argsIf,
  hasFlag,
  hasSubcommand,
  nestedSandboxError,
  skipsPrompts,
  tuiPrompt,
  valueArgs,
  words,
} from "../shared/arguments.ts";
import { takenPrompt } from "../shared/piped-prompt.ts";
import { GEMINI, placeholderVariables } from "../shared/providers.ts";
import { type Architecture, type Download, jsonFile } from "../shared/recipe.ts";
import type { Harness, Launch, LaunchOptions } from "../types.ts";
import { ANTIGRAVITY_SETTINGS, HOOKS_SOURCE, hooks } from "./hooks.ts";
import lock from "./lock.json" with { type: "json" };
import { probes } from "./probes.ts";
import { tools } from "./tools.ts";

const RELEASES = "https://storage.googleapis.com/antigravity-public/antigravity-cli";
const ARCHIVES = {
  x64: "linux-x64/cli_linux_x64.tar.gz",
  arm64: "linux-arm/cli_linux_arm64.tar.gz",
};

const SUBCOMMANDS = words(`
  agent agents changelog help install mcp models plugin plugins update
`);

export const antigravity: Harness = {
  name: "antigravity",
  title: "Antigravity CLI",
  aliases: ["agy"],
  pin: "1.2.12",
  recipe: {
    folder: packagePath("harnesses/antigravity"),
    downloads,
    files: () => jsonFile(HOOKS_SOURCE, ANTIGRAVITY_SETTINGS),
  },
  command: "/usr/local/bin/agy",
  launch,
  resumeArgs: (id) => ["--conversation", id],
  providers: [GEMINI],
  tools,
  personal: { instructions: ".gemini/GEMINI.md" },
  hooks,
  probes,
};

/** The address holds a build number, which the version does not give. */
function downloads(version: string, architecture: Architecture): Download[] {
  const release = new Map(Object.entries(lock)).get(version);
  const url = release && `${RELEASES}/${version}-${release.build}/${ARCHIVES[architecture]}`;
  return [{ file: "antigravity.tgz", source: { url }, integrity: release?.[architecture] }];
}

function launch(options: LaunchOptions): Launch {
  const { project, model, args, mcpServers = {} } = options;
  const env = {
    ...placeholderVariables(GEMINI),
    SANDBOX_AGY_SETTINGS: JSON.stringify({ modelProvider: "gemini", trustedWorkspaces: [project] }),
    SANDBOX_AGY_MCP: JSON.stringify({ mcpServers }),
  };
  if (hasSubcommand(args, SUBCOMMANDS)) return { args, env };
  if (hasFlag(args, "--sandbox")) throw nestedSandboxError(antigravity.title, "--sandbox");
  return {
    args: [
      ...argsIf(skipsPrompts(options, ["--mode"]), "--dangerously-skip-permissions"),
      ...valueArgs("--model", model),
      ...args,
      ...valueArgs("--prompt-interactive", tuiPrompt(options)),
    ],
    env: { ...env, ...takenPrompt(options) },
  };
}
