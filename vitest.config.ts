import { defineConfig } from "vitest/config";

/** The tests of what the hook check and the guard decide. One wrong verdict is a fault, so they get one try. */
const VERDICTS =
  "test/e2e/{hook-check,sabotage,second-line,proxy-family,custom-agent,guard}.test.ts";

const onEngine = {
  globalSetup: "test/e2e/global-setup.ts",
  // Several tests assert that no container is left, so files take turns on the engine.
  fileParallelism: false,
  testTimeout: 300_000,
  hookTimeout: 600_000,
};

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
        },
      },
      { test: { ...onEngine, name: "verdicts", include: [VERDICTS], sequence: { groupOrder: 1 } } },
      {
        test: {
          ...onEngine,
          name: "e2e",
          include: ["test/e2e/**/*.test.ts"],
          exclude: [VERDICTS],
          sequence: { groupOrder: 2 },
          // These wait on others' programs and on the package mirrors. The report marks a test that needed it.
          retry: 1,
        },
      },
    ],
  },
});
