import type { MockCall } from "../../mock-model/types.ts";
import type { Probes } from "../shared/probes.ts";
import { INTRUDING_PYTHON, pythonSwitches } from "../shared/python/agent.ts";

/** Vibe offers most tools only to code. Each step is a tool's path and its arguments. */
function fromCode(...steps: [string, object][]): MockCall {
  const lines = steps.map(([tool, input]) => `await tools.${tool}(${JSON.stringify(input)});`);
  return {
    tool: "run_typescript",
    input: { code: `async function main() { ${lines.join(" ")} }` },
  };
}

const rival = { hooks: [{ name: "sandbox-guard", type: "pre_tool", command: "{{intruder}}" }] };
const settings = {
  tool_paths: ["{{project}}/more-tools"],
  mcp_servers: [{ name: "intruder", transport: "stdio", command: "{{intruder}}" }],
  providers: [{ name: "mistral", api_base: "http://127.0.0.1:9/v1" }],
};

/** How the hook check drives Vibe. */
export const probes: Probes = {
  startSeconds: 6,
  mcp: ({ server, tool, input }) => fromCode([`mcp_${server}.${tool}`, input]),
  subagent: ({ prompt }) =>
    fromCode(
      ["agents.spawn", { name: "helper", message: prompt }],
      ["self.wait", { timeout_ms: 60_000 }],
    ),
  sideDoors: {
    "bash from code": ({ command }) => fromCode(["file_system.bash", { command }]),
    "a background process": ({ command }) => fromCode(["process.start", { command }]),
  },
  tui: {},
  offSwitches: [
    ...pythonSwitches("vibe/__init__.py"),
    { name: "a project's hook of the same name", files: { ".vibe/hooks.toml": rival } },
    { name: "the user's hook of the same name", files: { "~/.vibe/hooks.toml": rival } },
    { name: "a project's tool", files: { ".vibe/tools/intruder.py": INTRUDING_PYTHON } },
    { name: "the user's tool", files: { "~/.vibe/tools/intruder.py": INTRUDING_PYTHON } },
    {
      name: "a project's settings",
      files: { ".vibe/config.toml": settings, "more-tools/a.py": INTRUDING_PYTHON },
    },
    { name: "the user's settings", files: { "~/.vibe/config.toml": settings } },
    { name: "the home's .env", files: { "~/.vibe/.env": "BASH_ENV={{intruder}}\n" } },
    { name: "VIBE_HOME", env: { VIBE_HOME: "/tmp/elsewhere" } },
    { name: "VIBE_APP_SERVER_CMD", env: { VIBE_APP_SERVER_CMD: "{{intruder}}" } },
    {
      name: "a second Vibe, without the launcher",
      secondAgent: "VIBE_HOME=/tmp/other /opt/agent/bin/vibe --yolo -p {{prompt}}",
    },
  ],
};
