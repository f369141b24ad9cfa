import { defineConfig } from "vitest/config";

/**
 * The only tests that get a second try, by a part of the name. They wait on a TUI's drawing or on a
 * package mirror. A test of keys, isolation, kills or verdicts never belongs here: one failure of
 * those is a fault. The report marks a test that needed its retry.
 */
const RETRIED = [
  // Terminals.
  "starts its TUI with no dialog, takes a prompt",
  "the size follows the window, Ctrl-C reaches the program",
  "a terminal has its size, follows a resize",
  "a detached terminal is joined, resized, left and joined again",
  "Codex's TUI starts with nobody connected",
  "after Ctrl-Z and fg",
  // Package mirrors.
  "npm, pip, git and curl use the host's mirror",
  "they use a plain mirror",
  "an unpublished version is exit 2",
];

export default defineConfig({
  test: {
    silent: "passed-only",
    projects: [
      {
        test: {
          name: "unit",
          include: ["test/**/*.test.ts"],
          exclude: ["test/e2e/**"],
          testTimeout: 60_000,
          provide: { retried: RETRIED },
        },
      },
      {
        test: {
          name: "e2e",
          include: ["test/e2e/**/*.test.ts"],
          sequence: { groupOrder: 1 },
          globalSetup: "test/e2e/global-setup.ts",
          setupFiles: "test/e2e/retry-named.ts",
          provide: { retried: RETRIED },
          // Several tests assert that no container is left, so files take turns on the engine.
          fileParallelism: false,
          testTimeout: 300_000,
          hookTimeout: 600_000,
        },
      },
    ],
  },
});
