import { packagePath } from "../../common/paths.ts";
import {
  argsIf,
  flagValues,
  hasSubcommand,
  nestedSandboxError,
  promptArgs,
  skipsPrompts,
  tuiPrompt,
  valueArgs,
  words,
} from "../shared/arguments.ts";
import { archiveDownload } from "../shared/downloads.ts";
import { takenPrompt } from "../shared/piped-prompt.ts";
import { jsonFile } from "../shared/recipe.ts";
import { SHELL_SWITCHES } from "../shared/shell-switches.ts";
import { describeByArgumentNames } from "../shared/usual-tools.ts";
import type { Harness, Launch, LaunchOptions } from "../types.ts";
import { CURSOR_SETTINGS, hooks } from "./hooks.ts";
import lock from "./lock.json" with { type: "json" };

const RELEASES = "https://downloads.cursor.com/lab";
const NO_HOOKS = { version: 1, hooks: {} };

const SUBCOMMANDS = words(`
  about acp create-chat generate-rule help install-shell-integration login logout ls mcp models
  rule status uninstall-shell-integration update whoami
`);

/** Cursor publishes no digests. Those in the lock were measured by DefenseClaw. */
export const cursor: Harness = {
  name: "cursor",
  title: "Cursor CLI",
  aliases: ["cursor-agent"],
  pin: "2026.07.23-e383d2b",
  recipe: {
    folder: packagePath("harnesses/cursor"),
    downloads: (version, architecture) =>
      archiveDownload(
        "cursor.tgz",
        `${RELEASES}/${version}/linux/${architecture}/agent-cli-package.tar.gz`,
        lock,
      ),
    files: () => jsonFile(hooks.configFile, CURSOR_SETTINGS),
  },
  command: "/usr/local/bin/cursor-agent",
  launch,
  resumeArgs: (id) => ["--resume", id],
  providers: [],
  // An MCP tool is `MCP:<tool>`, with no sign of its server.
  tools: {
    describe: (name, input) =>
      name.startsWith("MCP:")
        ? [{ kind: "mcp", server: "unknown", tool: name.slice(4) }]
        : describeByArgumentNames(name, input),
  },
  hooks,
  probes: {
    account: { needs: "a Cursor account", variables: ["CURSOR_API_KEY"], hosts: ["*.cursor.sh"] },
    offSwitches: [
      ...SHELL_SWITCHES,
      {
        name: "other hook files",
        files: { "~/.cursor/hooks.json": NO_HOOKS, ".cursor/hooks.json": NO_HOOKS },
      },
    ],
  },
};

function launch(options: LaunchOptions): Launch {
  const { headless, model, args, mcpServers = {} } = options;
  const env = {
    // Its HTTP/2 client does not go through a proxy.
    SANDBOX_CURSOR_SETTINGS: JSON.stringify({ version: 1, network: { useHttp1ForAgent: true } }),
    SANDBOX_CURSOR_MCP: JSON.stringify({ mcpServers }),
  };
  if (hasSubcommand(args, SUBCOMMANDS)) return { args, env };
  if (flagValues(args, "--sandbox").some((mode) => mode !== "disabled")) {
    throw nestedSandboxError(cursor.title, "--sandbox");
  }
  return {
    args: [
      // Its own sandbox cannot start inside ours.
      "--sandbox=disabled",
      ...argsIf(skipsPrompts(options, ["--mode", "--plan", "--auto-review"]), "--force"),
      ...valueArgs("--model", model),
      ...argsIf(headless, "--print", "--trust"),
      ...args,
      ...promptArgs(tuiPrompt(options)),
    ],
    env: { ...env, ...takenPrompt(options) },
  };
}
