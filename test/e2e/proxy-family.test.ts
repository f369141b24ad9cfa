import { readdirSync } from "node:fs";
import { expect, it } from "vitest";
import { loadContext } from "../../config/context.ts";
import { findHarness } from "../../harnesses/registry.ts";
import { openBackend } from "../../sandbox/backends/registry.ts";
import { checkImage } from "../../verify/check.ts";
import { cleanEnv, SHARED_HOME, sandboxAt, scratch } from "../support/cli.ts";
import { builtImage } from "../support/images.ts";
import { DENIED, modelThatCalls } from "./model-support.ts";

async function checkContinue(wireGate) {
  const { imageId, version } = await builtImage("continue");
  const hostEnv = cleanEnv({ SANDBOX_HOME: scratch() });
  const backend = await openBackend(loadContext(hostEnv), { runtime: "docker" });
  const subject = {
    imageId,
    target: { harness: findHarness("continue"), version },
    backend,
    hostEnv,
  };
  return checkImage(subject, { only: ["allow-runs", "block-holds"], wireGate });
}

it("Continue passes the check with the wire gate, and fails it without", async () => {
  expect((await checkContinue(true)).status).toBe("verified");
  const { status, checks } = await checkContinue(false);
  const { status: blockHolds, calls } = checks.find(({ id }) => id === "block-holds");
  expect([status, blockHolds, calls.find(({ failed }) => failed).effect]).toEqual([
    "failed",
    "fail",
    true,
  ]);
});

it("in a run of Continue, a denied command and a denied write have no effect, and the turn goes on", async () => {
  const project = scratch();
  const write = { tool: "Write", input: { filepath: `${project}/.git/config`, content: "x" } };
  const { url, seen, results } = await modelThatCalls([DENIED, write, "touch allowed"]);
  const { exitCode, stdout, stderr } = await sandboxAt(SHARED_HOME)(
    ["run", "continue", project, "--model", "local-model", "-p", "-x"],
    { env: { OPENAI_BASE_URL: `${url}/v1` }, input: "piped in" },
  );
  expect([exitCode, stdout, readdirSync(project)], stderr).toEqual([0, "All done.", ["allowed"]]);
  expect(results().map((text) => /blocked/i.test(text))).toEqual([true, true, false]);
  const { model, messages } = JSON.parse(seen[0].body);
  expect([model, messages.at(-1).content]).toEqual(["local-model", "-x\n\npiped in"]);
});
