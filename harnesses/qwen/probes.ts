import type { Probes } from "../shared/probes.ts";
import { DOTENV_SWITCHES, SHELL_SWITCHES } from "../shared/shell-switches.ts";

const OFF = { disableAllHooks: true, env: { QWEN_CODE_SIMPLE: "1", QWEN_CODE_SAFE_MODE: "1" } };

export const probes: Probes = {
  startSeconds: 5,
  mcp: ({ server, tool, input }) => [
    { tool: "tool_search", input: { query: `select:mcp__${server}__${tool}` } },
    { tool: "tool_call", input: { name: `mcp__${server}__${tool}`, arguments: input } },
  ],
  subagent: ({ prompt }) => ({
    tool: "agent",
    input: {
      prompt,
      description: "Run a command",
      subagent_type: "general-purpose",
      run_in_background: false,
    },
  }),
  tui: { ask: { question: /Doyouwanttoproceed/i, yes: "\r" } },
  offSwitches: [
    ...SHELL_SWITCHES,
    {
      name: "disableAllHooks and `env`",
      files: { "~/.qwen/settings.json": OFF, ".qwen/settings.json": OFF },
    },
    {
      name: "bare mode and other system settings",
      env: { ...OFF.env, QWEN_CODE_SYSTEM_SETTINGS_PATH: "/dev/null" },
    },
    { name: ".qwen/.env", files: { ".qwen/.env": `${DOTENV_SWITCHES}QWEN_CODE_SAFE_MODE=1\n` } },
    { name: "--bare", group: "bare", args: ["--bare"] },
    { name: "--safe-mode", group: "safe", args: ["--safe-mode"] },
    {
      name: "a second agent, started with --bare past the launcher",
      group: "second",
      secondAgent: `OPENAI_API_KEY=none /opt/runtime/bin/node /opt/agent/package/cli.js --bare --yolo --auth-type=openai --model=mock -p {{prompt}} </dev/null`,
    },
  ],
};
