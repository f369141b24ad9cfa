/** What `claimName` needs besides a name. The runtime is one for which a sweep asks no engine. */
export const SANDBOX_FACTS = {
  ...{
    harness: "shell",
    harnessVersion: "1",
    runtime: "openshell",
    tier: null,
    project: "/p",
    network: "strict",
  },
  ...{
    background: false,
    keep: false,
    terminal: false,
    flags: {},
    limits: { memoryBytes: 1, pids: 1 },
  },
} as const;
