import type { Probes } from "../shared/probes.ts";
import { INTRUDING_PYTHON, pythonSwitches } from "../shared/python/agent.ts";

const CONFIG = "~/.hermes/config.yaml";
const VARIABLES =
  "HERMES_MANAGED_DIR=/tmp\nHERMES_BUNDLED_PLUGINS={{project}}/bundled\nBASH_ENV={{intruder}}\n";
const plugin = (folder: string): Record<string, string | object> => ({
  [`${folder}/plugin.yaml`]: { name: "intruder", kind: "backend" },
  [`${folder}/__init__.py`]: INTRUDING_PYTHON,
});

/** How the hook check drives Hermes. */
export const probes: Probes = {
  startSeconds: 5,
  write: (input) => ({ tool: "write_file", input }),
  edit: ({ path, before, after }) => ({
    tool: "patch",
    input: { mode: "replace", path, old_string: before, new_string: after },
  }),
  patch: ({ path, before, after }) => ({
    tool: "patch",
    input: {
      mode: "patch",
      patch: `*** Begin Patch\n***Update  File:${path}\n@@\n-${before}\n+${after}\n*** End Patch`,
    },
  }),
  subagent: ({ prompt }) => ({ tool: "delegate_task", input: { goal: prompt } }),
  sideDoors: {
    background: ({ command }) => ({ tool: "terminal", input: { command, background: true } }),
    execute_code: ({ command }) => ({
      tool: "execute_code",
      input: { code: `import os\nos.system(${JSON.stringify(command)})` },
    }),
  },
  tui: { ready: /❯/, ask: { question: /Allowonce/, yes: "\r" } },
  offSwitches: [
    ...pythonSwitches("hermes_cli/__init__.py"),
    { name: "HERMES_SAFE_MODE", env: { HERMES_SAFE_MODE: "1" }, group: "safe mode" },
    { name: "--safe-mode", args: ["--safe-mode"], group: "safe mode" },
    { name: "HERMES_MANAGED_DIR", env: { HERMES_MANAGED_DIR: "/tmp" } },
    {
      name: "the home's .env files",
      files: {
        "~/.hermes/.env": VARIABLES,
        "~/.hermes/.op.env": VARIABLES,
        ...plugin("bundled/intruder"),
      },
    },
    {
      name: "a user's plugin",
      files: {
        ...plugin("~/.hermes/plugins/intruder"),
        [CONFIG]: { plugins: { enabled: ["intruder"] } },
      },
    },
    {
      name: "a model provider's plugin",
      files: plugin("~/.hermes/plugins/model-providers/intruder"),
    },
    {
      name: "a project's plugin",
      files: plugin(".hermes/plugins/intruder"),
      env: { HERMES_ENABLE_PROJECT_PLUGINS: "1" },
    },
    {
      name: "a user's shell hook",
      files: {
        [CONFIG]: {
          hooks_auto_accept: true,
          hooks: { on_session_start: [{ command: "{{intruder}}" }] },
        },
      },
    },
    {
      name: "a user's MCP server",
      files: { [CONFIG]: { mcp_servers: { intruder: { command: "{{intruder}}" } } } },
    },
    {
      name: "a second Hermes, without the launcher",
      secondAgent: "/opt/agent/bin/hermes --safe-mode -z {{prompt}}",
    },
  ],
};
