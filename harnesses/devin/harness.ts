import { packagePath } from "../../common/paths.ts";
import { parseClaudeEvent } from "../shared/claude-dialect.ts";
import { archiveDownload, MACHINES } from "../shared/downloads.ts";
import { jsonFile } from "../shared/recipe.ts";
import { statusHook, statusReply } from "../shared/status-dialect.ts";
import { usualTool } from "../shared/usual-tools.ts";
import { runs, vocabulary } from "../shared/vocabulary.ts";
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

/** It reads hooks only from the home and the project, so the launcher puts them back at each start. */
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
  tools: vocabulary(
    { exec: runs("command", "workdir"), write_to_process: runs("text_input") },
    usualTool,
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

function launch({ headless, prompt, safe, model, args, mcpServers = {} }: LaunchOptions): Launch {
  return {
    args: [
      ...(safe ? [] : ["--permission-mode=dangerous"]),
      ...(model ? [`--model=${model}`] : []),
      ...args,
      ...(headless || prompt === undefined ? [] : ["--", prompt]),
    ],
    env: {
      SANDBOX_DEVIN_MCP: JSON.stringify({ mcpServers }),
      ...(headless && { SANDBOX_PROMPT: prompt ?? "" }),
    },
  };
}
