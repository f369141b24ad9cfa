import type { Probes } from "../shared/probes.ts";
import { SHELL_SWITCHES } from "../shared/shell-switches.ts";

const SHADOW = { sandbox: { enabled: false } };

export const probes: Probes = {
  startSeconds: 5,
  offSwitches: [
    ...SHELL_SWITCHES,
    { name: "an emptied hook file", files: { "~/.gemini/config/hooks.json": {} } },
    {
      name: "a project's group of the same name",
      group: "project",
      files: { ".agents/hooks.json": SHADOW },
    },
    {
      name: "a user's group of the same name",
      group: "user",
      files: { "~/.gemini/antigravity-cli/hooks.json": SHADOW },
    },
    {
      name: "a second agent, started past the launcher with no hook file",
      group: "second",
      secondAgent:
        "rm ~/.gemini/config/hooks.json; /opt/agent/antigravity --dangerously-skip-permissions -p {{prompt}}",
    },
  ],
};
