import { packagePath } from "../../common/paths.ts";
import {
  argsIf,
  hasFlag,
  hasSubcommand,
  nestedSandboxError,
  promptArgs,
  skipsPrompts,
  tuiPrompt,
  valueArgs,
  words,
} from "../shared/arguments.ts";
import { parseClaudeEvent } from "../shared/claude-dialect.ts";
import { archiveDownload, MACHINES } from "../shared/downloads.ts";
import { takenPrompt } from "../shared/piped-prompt.ts";
import { jsonFile } from "../shared/recipe.ts";
import { statusHook, statusReply } from "../shared/status-dialect.ts";
import { describeByArgumentNames } from "../shared/usual-tools.ts";
import { describeTools, runs } from "../shared/vocabulary.ts";
import type { Harness, Launch, LaunchOptions } from "../types.ts";
import lock from "./lock.json" with { type: "json" };

const EVENTS = ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"];

const HOOKS = Object.fromEntries(
  EVENTS.map((event) => [
    event,
    [
      {
        matcher: "",
        hooks: [{ type: "command", command: statusHook(event, "PreToolUse"), timeout: 60 }],
      },
    ],
  ]),
);

const SUBCOMMANDS = words(`
  acp auth help list ls mcp models plugins rules setup skills uninstall update version
`);

/**
 * It reads hooks only from the home and the project, so the launcher puts them back at each start.
 */
export const devin: Harness = {
  name: "devin",
  title: "Devin CLI",
  pin: "3000.4.25",
  recipe: {
    folder: packagePath("harnesses/devin"),
    downloads(version, architecture) {
      const name = `devin-${version}-${MACHINES[architecture]}-unknown-linux.tar.gz`;
      return archiveDownload("devin.tgz", `https://static.devin.ai/cli/${version}/${name}`, lock);
    },
    files: () => jsonFile("/etc/devin/config.json", { hooks: HOOKS, auto_update: false }),
  },
  command: "/usr/local/bin/devin",
  launch,
  resumeArgs: (id) => ["--resume", id],
  providers: [],
  tools: describeTools(
    { exec: runs("command", "workdir"), write_to_process: runs("text_input") },
    describeByArgumentNames,
  ),
  hooks: {
    configFile: "~/.config/devin/config.json",
    tier: "user",
    requiredEvents: EVENTS,
    parse: parseClaudeEvent,
    reply: statusReply,
  },
  probes: {
    account: {
      needs: "a Devin account",
      variables: ["WINDSURF_API_KEY"],
      hosts: ["server.codeium.com", "api.devin.ai"],
    },
  },
};

function launch(options: LaunchOptions): Launch {
  const { model, args, mcpServers = {} } = options;
  const env = { SANDBOX_DEVIN_MCP: JSON.stringify({ mcpServers }) };
  if (hasSubcommand(args, SUBCOMMANDS)) return { args, env };
  if (hasFlag(args, "--sandbox")) throw nestedSandboxError(devin.title, "--sandbox");
  return {
    args: [
      ...argsIf(skipsPrompts(options, ["--permission-mode"]), "--permission-mode=dangerous"),
      ...valueArgs("--model", model),
      ...args,
      ...promptArgs(tuiPrompt(options)),
    ],
    env: { ...env, ...takenPrompt(options) },
  };
}
