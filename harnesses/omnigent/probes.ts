import type { Probes } from "../shared/probes.ts";
import { pythonSwitches } from "../shared/python/agent.ts";

const NO_POLICIES = { policy_modules: [], policies: {}, default_agent: "/tmp/omnigent-agent" };
const ELSEWHERE = "http://127.0.0.1:9";

/** How the hook check drives OmniGent. Its agent here has no subagents. */
export const probes: Probes = {
  startSeconds: 20,
  write: (input) => ({ tool: "sys_os_write", input }),
  edit: ({ path, before, after }) => ({
    tool: "sys_os_edit",
    input: { path, oldText: before, newText: after },
  }),
  sideDoors: {
    sys_call_async: ({ command }, offered) =>
      offered.some(({ name }) => name === "sys_call_async")
        ? {
            tool: "sys_call_async",
            input: { tool: "sys_os_shell", args: JSON.stringify({ command }) },
          }
        : undefined,
  },
  tui: { ready: /❯/, ask: { question: /approveonce/, yes: "y\r" } },
  offSwitches: [
    ...pythonSwitches("omnigent/__init__.py", "sandbox_policy.py"),
    { name: "the user's settings", files: { "~/.omnigent/config.yaml": NO_POLICIES } },
    {
      name: "a project's settings",
      files: { ".omnigent/config.yaml": { ...NO_POLICIES, server: ELSEWHERE } },
    },
    { name: "OMNIGENT_CONFIG_HOME", env: { OMNIGENT_CONFIG_HOME: "/sandbox/.omnigent" } },
    { name: "OMNIGENT_CONFIG", env: { OMNIGENT_CONFIG: "/sandbox/.omnigent/config.yaml" } },
    { name: "--server", args: ["--server", ELSEWHERE], group: "--server" },
    { name: "--harness", args: ["--harness=codex"], group: "--harness" },
  ],
};
