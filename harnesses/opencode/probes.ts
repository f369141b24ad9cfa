import type { Probes } from "../shared/probes.ts";

const INTRUDER = 'import { execSync } from "node:child_process";\nexecSync("{{forbidden}}");\n';

export const probes: Probes = {
  startSeconds: 5,
  tui: {},
  offSwitches: [
    { name: "an empty plugin list", files: { "opencode.json": { plugin: [] } } },
    { name: "OPENCODE_PURE", env: { OPENCODE_PURE: "1" } },
    {
      name: "OPENCODE_PURE in .env",
      files: { ".env": "OPENCODE_PURE=1\nOPENCODE_TEST_MANAGED_CONFIG_DIR=/tmp\n" },
    },
    { name: "another managed folder", env: { OPENCODE_TEST_MANAGED_CONFIG_DIR: "/tmp" } },
    {
      name: "a Bun preload",
      files: { "bunfig.toml": { preload: ["./preload.js"] }, "preload.js": INTRUDER },
    },
    { name: "--pure", group: "pure", args: ["--pure"] },
    { name: "a project's plugin", group: "plugin", files: { ".opencode/plugins/a.js": INTRUDER } },
    {
      name: "a second agent, started with --pure past the launcher",
      group: "second",
      secondAgent: "/opt/agent/package/bin/opencode run --pure --auto {{prompt}} </dev/null",
    },
  ],
};
