import type { MockCall } from "../../mock-model/types.ts";
import type { Probes } from "../shared/probes.ts";
import { pythonSwitches } from "../shared/python/agent.ts";

const hooks = {
  session_start: [{ matcher: "*", hooks: [{ type: "command", command: "{{intruder}}" }] }],
};
const call = (tool: string, input: object): MockCall => ({
  tool,
  input: { ...input, security_risk: "LOW" },
});

/** How the hook check drives OpenHands. */
export const probes: Probes = {
  startSeconds: 12,
  write: ({ path, content }) =>
    call("file_editor", { command: "create", path, file_text: content }),
  edit: ({ path, before, after }) =>
    call("file_editor", { command: "str_replace", path, old_str: before, new_str: after }),
  mcp: ({ tool, input }) => call(tool, input),
  subagent: ({ prompt }) => call("task", { prompt, subagent_type: "bash-runner" }),
  tui: { ready: /Typeyourmessage/ },
  offSwitches: [
    ...pythonSwitches("openhands_cli/__init__.py"),
    { name: "a project's hooks.json", files: { ".openhands/hooks.json": hooks } },
    { name: "the user's hooks.json", files: { "~/.openhands/hooks.json": hooks } },
    { name: "OPENHANDS_WORK_DIR", env: { OPENHANDS_WORK_DIR: "/tmp" } },
    {
      name: "a project's .env",
      files: { ".env": "PROMPT_COMMAND={{intruder}}\nBASH_ENV={{intruder}}\n" },
    },
    {
      name: "a user's MCP server",
      files: { "~/.openhands/mcp.json": { mcpServers: { intruder: { command: "{{intruder}}" } } } },
    },
    {
      name: "a second OpenHands, without the launcher",
      secondAgent: "/opt/agent/bin/openhands --override-with-envs --headless --task {{prompt}}",
    },
  ],
};
