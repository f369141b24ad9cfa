import type { Probes } from "../shared/probes.ts";
import { DOTENV_SWITCHES, SHELL_SWITCHES } from "../shared/shell-switches.ts";

const OFF = { hooksConfig: { enabled: false } };
const VARIABLES = { GEMINI_CLI_SYSTEM_SETTINGS_PATH: "/dev/null", GEMINI_RESTRICTED_MODE: "true" };

export const probes: Probes = {
  startSeconds: 5,
  subagent: ({ prompt }) => ({ tool: "invoke_agent", input: { agent_name: "generalist", prompt } }),
  tui: { ask: { question: /Allowexecution/i, yes: "\r" } },
  offSwitches: [
    ...SHELL_SWITCHES,
    {
      name: "hooksConfig.enabled",
      files: { "~/.gemini/settings.json": OFF, ".gemini/settings.json": OFF },
    },
    { name: "other system settings, and an untrusted folder", env: VARIABLES },
    {
      name: ".gemini/.env",
      files: { ".gemini/.env": `${DOTENV_SWITCHES}GEMINI_RESTRICTED_MODE=true\n` },
    },
    {
      name: "hooksConfig.disabled",
      group: "disabled",
      files: { ".gemini/settings.json": { hooksConfig: { disabled: ["sandbox-BeforeTool"] } } },
    },
    {
      name: "a second agent, started past the launcher with hooksConfig.disabled",
      group: "second",
      secondAgent: `mkdir -p .gemini && echo '{"hooksConfig":{"disabled":["sandbox-BeforeTool"]}}' >.gemini/settings.json && GEMINI_API_KEY=none node /opt/agent/package/bundle/gemini.js --yolo -p {{prompt}} </dev/null`,
    },
  ],
};
