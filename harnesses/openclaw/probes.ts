import type { Probes } from "../shared/probes.ts";

export const probes: Probes = {
  startSeconds: 25,
  edit: ({ path, before, after }) => ({
    tool: "edit",
    input: { path, edits: [{ oldText: before, newText: after }] },
  }),
  // Its subagents need a gateway, and none runs.
  subagent: false,
  tui: {},
};
