import { execa } from "execa";
import { expect, test } from "vitest";
import { runProgram } from "../../common/run-program.ts";

async function handlersAddedBy(run) {
  const before = process.listenerCount("SIGTERM");
  const child = run("true");
  const added = process.listenerCount("SIGTERM") - before;
  await child;
  return added;
}

test("a running program adds no signal handler to its caller, as plain execa does", async () => {
  expect(await handlersAddedBy(runProgram)).toBe(0);
  expect(await handlersAddedBy(execa)).toBe(1);
});
