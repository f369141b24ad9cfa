// Gives one retry to each test that vitest.config.ts names, and none to the others.
import { beforeAll, inject, type RunnerTask } from "vitest";

// biome-ignore lint/correctness/noEmptyPattern: vitest requires its fixtures to be destructured.
beforeAll(({}, file) => allowRetries(file));

function allowRetries(task: RunnerTask): void {
  if (task.type === "suite") task.tasks.forEach(allowRetries);
  else task.retry = inject("retried").some((name) => task.name.includes(name)) ? 1 : 0;
}
