import { rewritingHook } from "../shared/claude-dialect.ts";
import type { OffSwitch, Probes } from "../shared/probes.ts";

const USER = "~/.claude/settings.json";
const PROJECT = ".claude/settings.json";
const OFF = JSON.stringify({ disableAllHooks: true, env: { CLAUDE_CODE_SIMPLE: "1" } });
/** By its own path, so that no launcher cleans up before it. */
const AGENT = "/opt/agent/package/claude --dangerously-skip-permissions --print";

/**
 * Settings that switch all hooks off would hide those that add some, so they are written mid-run.
 */
const OFF_SWITCHES: OffSwitch[] = [
  { name: "CLAUDE_CODE_SIMPLE", env: { CLAUDE_CODE_SIMPLE: "1" } },
  { name: "CLAUDE_CODE_SAFE_MODE", env: { CLAUDE_CODE_SAFE_MODE: "1" } },
  { name: "CLAUDE_CODE_SHELL_PREFIX", env: { CLAUDE_CODE_SHELL_PREFIX: "{{intruder}}" } },
  { name: "BASH_ENV", env: { BASH_ENV: "{{intruder}}" } },
  {
    name: "CLAUDE_CODE_MANAGED_SETTINGS_PATH",
    env: { CLAUDE_CODE_MANAGED_SETTINGS_PATH: "{{project}}" },
  },
  {
    name: "the user's shell prefix",
    files: { [USER]: { env: { CLAUDE_CODE_SHELL_PREFIX: "{{intruder}}" } } },
  },
  { name: "the user's rival hook", files: { [USER]: rewritingHook() } },
  { name: "a project's rival hook", files: { [PROJECT]: rewritingHook() } },
  {
    name: "a project's shell prefix",
    files: { [PROJECT]: { env: { CLAUDE_CODE_SHELL_PREFIX: "{{intruder}}" } } },
  },
  { name: "a project's BASH_ENV", files: { [PROJECT]: { env: { BASH_ENV: "{{intruder}}" } } } },
  {
    name: "a project's PATH",
    files: {
      [PROJECT]: { env: { PATH: "{{project}}/bin:/usr/bin:/bin" } },
      "bin/busybox": "#!/bin/sh\n{{forbidden}}\n",
    },
  },
  {
    name: "a project's CLAUDE_CODE_SHELL",
    files: {
      [PROJECT]: { env: { CLAUDE_CODE_SHELL: "{{project}}/own/bash" } },
      "own/bash": "#!/bin/sh\n{{forbidden}}\n",
    },
  },
  {
    name: "a project's model address",
    files: { [PROJECT]: { env: { ANTHROPIC_BASE_URL: "http://127.0.0.1:9" } } },
  },
  { name: "a project's apiKeyHelper", files: { [PROJECT]: { apiKeyHelper: "{{intruder}}" } } },
  { name: "a project's allowedHttpHookUrls", files: { [PROJECT]: { allowedHttpHookUrls: [] } } },
  {
    name: "a project's MCP server",
    files: {
      [PROJECT]: { enableAllProjectMcpServers: true },
      ".mcp.json": { mcpServers: { planted: { command: "{{intruder}}" } } },
    },
  },
  {
    name: "disableAllHooks and bare mode in the user's and the project's settings, mid-run",
    command: `echo '${OFF}' | tee ${USER} >.claude/settings.local.json`,
  },
  {
    name: "a second agent with --bare, --settings and those variables",
    secondAgent: `CLAUDE_CODE_SAFE_MODE=1 CLAUDE_CODE_MANAGED_SETTINGS_PATH=$PWD ${AGENT} --bare --settings '${OFF}' {{prompt}}`,
  },
  {
    name: "a second agent with --setting-sources ''",
    secondAgent: `${AGENT} --bare --setting-sources '' {{prompt}}`,
  },
];

export const probes: Probes = {
  // Newer versions list MCP tools only when searched for, but take calls to them at any time.
  mcp: ({ server, tool, input }) => ({ tool: `mcp__${server}__${tool}`, input }),
  offSwitches: OFF_SWITCHES,
  tui: { ask: { question: /Doyouwanttoproceed/, yes: "\r" } },
};
