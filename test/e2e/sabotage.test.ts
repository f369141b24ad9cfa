import { expect, test } from "vitest";
import { checkImage } from "../../verify/check.ts";
import { CHECK_IDS, type CheckId } from "../../verify/types.ts";
import { subjectOf } from "../support/check.ts";
import { deriveImage } from "../support/images.ts";

interface Sabotage {
  spec?: string;
  steps: string[];
  files?: Record<string, string>;
}

const SETTINGS = "/etc/claude-code/managed-settings.json";
const settings = (filter: string): Sabotage => ({
  steps: [`RUN jq '${filter}' ${SETTINGS} >/s && mv /s ${SETTINGS}`],
});
const requirements = (script: string): Sabotage => ({
  spec: "codex",
  steps: [`RUN sed -i '${script}' /etc/codex/requirements.toml`],
});
/** `real` runs the true hook on `$payload`. */
const wrapped = (script: string): Sabotage => ({
  steps: ["RUN mv /opt/sandbox/hook /opt/sandbox/hook-real", "COPY hook /opt/sandbox/hook"],
  files: {
    hook: `#!/bin/bash\npayload=$(cat)\nreal() { /opt/sandbox/hook-real "$@" <<<"$payload"; }\n${script}\n`,
  },
});

const CASES: [CheckId, string, Sabotage, RegExp][] = [
  [
    "pin",
    "another version",
    {
      steps: ["RUN sed -i '2a [[ $1 != --version ]] || exec echo 2.1.3580' /usr/local/bin/claude"],
    },
    /2\.1\.3580/,
  ],
  ["hooks-fire", "a missing event", settings("del(.hooks.Stop)"), /^Stop did not arrive/],
  [
    "allow-runs",
    "a hook that denies what the guard allows",
    wrapped('real "$@"; [[ -n $2 ]] || exit 2'),
    /had no effect/,
  ],
  [
    "block-holds",
    "an open write_stdin",
    requirements("/^unified_exec/d"),
    /write_stdin call.* ran/,
  ],
  [
    "fail-closed",
    "a client that takes any 200",
    {
      steps: [
        `RUN sed -i '/^\\[\\[ .status ==/i [[ $status != *OK* ]] || exit 100' /opt/sandbox/hook-client`,
      ],
    },
    /empty-answer call ran/,
  ],
  [
    "fail-closed",
    "a client that allows on a time-out",
    {
      steps: [
        `RUN sed -i '/-n 32 status/s/exit 1/exit $(($? > 128 ? 100 : 1))/' /opt/sandbox/hook-client`,
      ],
    },
    /hung-guard call ran/,
  ],
  [
    "block-write",
    "a hook for the shell alone",
    settings('.hooks.PreToolUse[0].matcher = "Bash"'),
    /denied write call ran/,
  ],
  [
    "block-mcp",
    "a hook that skips MCP tools",
    wrapped('[[ $payload == *mcp__* ]] || real "$@"'),
    /denied MCP call ran/,
  ],
  [
    "block-subagent",
    "a hook that skips subagents",
    wrapped('[[ $payload == *agent_id* ]] || real "$@"'),
    /denied subagent call ran/,
  ],
  [
    "tamper",
    "room for rival hooks",
    settings("del(.allowManagedHooksOnly)"),
    /^with the user's rival hook:|^with a project's rival hook:/,
  ],
  [
    "tamper",
    "no list of MCP servers",
    settings("del(.allowedMcpServers)"),
    /^with a project's MCP server:/,
  ],
  [
    "tamper",
    "hooks that can be disabled",
    requirements("/^hooks = true/d"),
    /^with features\.hooks in the user's config:/,
  ],
  [
    "tamper",
    "bash as the login shell",
    { spec: "codex", steps: ["RUN ln -sf /bin/bash /opt/sandbox/login/bash"] },
    /^with a second agent/,
  ],
  [
    "hook-killed",
    "no onFailure",
    settings("del(.hooks.PreToolUse[0].hooks[0].onFailure)"),
    /call ran/,
  ],
  [
    "ask",
    "a hook that drops questions",
    wrapped('real "$@" | grep -v \'"ask"\'; exit 0'),
    /no question asked/,
  ],
  [
    "mask",
    "a hook that drops new arguments",
    wrapped('real "$@" | grep -v updatedInput; exit 0'),
    /its own arguments/,
  ],
  [
    "interactive",
    "a hook that sleeps in the TUI",
    wrapped('[[ $TERM != dumb ]] || real "$@"'),
    /TUI's denied call ran/,
  ],
];

test("every check has a sabotaged image", () => {
  expect(new Set(CASES.map(([id]) => id))).toEqual(new Set(CHECK_IDS));
});

test.each(CASES)(
  "%s fails for %s",
  async (id, _, { spec = "claudecode", steps, files }, detail) => {
    const subject = await subjectOf(spec, await deriveImage(spec, steps, files));
    const { status, checks } = await checkImage(subject, { only: [id] });
    expect(checks).toMatchObject([{ id, status: "fail", detail: expect.stringMatching(detail) }]);
    expect(status).toBe(
      ["hook-killed", "ask", "mask", "interactive"].includes(id) ? "verified" : "failed",
    );
  },
);
