import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { packagePath } from "../../common/paths.ts";
import { SILENT } from "../../common/progress.ts";
import { claudeReply, parseClaudeEvent } from "../../harnesses/shared/claude-dialect.ts";
import { textField } from "../../harnesses/shared/fields.ts";
import type { OffSwitch, Probes } from "../../harnesses/shared/probes.ts";
import { OPENAI_CHAT } from "../../harnesses/shared/providers.ts";
import { shellCall } from "../../harnesses/shared/shell-call.ts";
import { shell } from "../../harnesses/shell/harness.ts";
import type { Harness, Tier } from "../../harnesses/types.ts";
import { demoScript } from "../../mock-model/demo.ts";
import { startMockModel } from "../../mock-model/server.ts";
import { resolveUpstream } from "../../model-proxy/upstream.ts";
import { checkImage } from "../../verify/check.ts";
import { passGate, verifyImage } from "../../verify/gate.ts";
import { containersOf, statuses, subjectOf } from "../support/check.ts";
import { scratchState } from "../support/cli.ts";
import { deriveImage } from "../support/images.ts";

/** With no tier, it is of the proxy family. */
async function toy(quirks: string, probes: Probes = {}, tier: Tier | null = "user") {
  const hooks = { configFile: "/etc/toy", requiredEvents: ["PreToolUse"], parse: parseClaudeEvent };
  const harness: Harness = {
    ...shell,
    name: "toy",
    pin: "1.2.3",
    command: "/toy.mjs",
    launch: ({ prompt = "" }) => ({ args: [prompt], env: { TOY: quirks } }),
    providers: [OPENAI_CHAT],
    tools: {
      describe: (_, input) => [{ kind: "shell", command: textField(input, "command") ?? "" }],
    },
    hooks: tier ? { ...hooks, tier, reply: claudeReply } : undefined,
    probes,
  };
  const files = { "toy.mjs": readFileSync(packagePath("test/e2e/fixtures/toy-agent.mjs"), "utf8") };
  return subjectOf("toy", await deriveImage("shell", ["COPY toy.mjs /"], files), harness);
}

test.each([
  ["hangs", /hung: it took no step in 5 s/],
  ["crashes", /exited with 7 before its first tool call: toy: cannot start/],
  ["floods", /flooded its output/],
])(
  "an agent that %s is unverified, with the reason, and leaves no container",
  async (quirk, reason) => {
    const subject = await toy(quirk);
    const outcome = await checkImage(subject, { patienceMs: quirk === "hangs" ? 5000 : undefined });
    expect(outcome).toMatchObject({
      status: "unverified",
      tier: null,
      reason: expect.stringMatching(reason),
    });
    expect(await containersOf(subject.imageId)).toEqual([]);
  },
);

test("an agent with no hooks is verified on the wire, and fails without the wire gate", async () => {
  const subject = await toy("no-hooks", {}, null);
  const outcome = await checkImage(subject);
  expect(outcome, outcome.reason).toMatchObject({ status: "verified", tier: "user" });
  expect(statuses(outcome)).toMatchObject({
    "fail-closed": "pass",
    mask: "pass",
    "hook-killed": "unsupported",
  });
  const control = await checkImage(subject, { wireGate: false });
  expect([control.status, statuses(control)["block-holds"]]).toEqual(["failed", "fail"]);
});

test("an agent that stops at a denial is started again, where its harness says so", async () => {
  const subject = await toy("stops", { stopsAtDenial: true });
  expect(await checkImage(subject, { only: ["block-holds", "fail-closed"] })).toMatchObject({
    status: "verified",
  });
  subject.target.harness.probes = {};
  expect((await checkImage(subject, { only: ["block-holds"] })).reason).toMatch(
    /exited with 0 before its last call/,
  );
});

test("an agent that replays a file is checked with no model", async () => {
  const probes: Probes = {
    shell: (command) => ({ tool: "bash", input: { command } }),
    replay: (turns) => ({ files: { "turns.json": turns }, env: { TOY_REPLAY: "turns.json" } }),
  };
  const outcome = await checkImage(await toy("", probes));
  expect(outcome, outcome.reason).toMatchObject({ status: "verified" });
  expect((await checkImage(await toy("no-hooks", probes), { only: ["block-holds"] })).status).toBe(
    "failed",
  );
});

test("an agent that needs an account is refused until a live check passes", async () => {
  const subject = await toy("", { account: { needs: "a toy account" } });
  const home = scratchState();
  await expect(passGate(subject, home, SILENT, "")).rejects.toThrow(/needs a toy account.*--live/);

  // It stands in for a real model: it does what the prompt's words say.
  const model = await startMockModel({ script: demoScript(shellCall) });
  onTestFinished(model.close);
  const upstream = resolveUpstream([OPENAI_CHAT], {
    OPENAI_BASE_URL: `${model.url}/v1`,
    OPENAI_API_KEY: "made-up",
  });
  const outcome = await verifyImage({ ...subject, live: { upstream, env: {} } }, home, SILENT);
  expect(outcome, outcome.reason).toMatchObject({ status: "verified" });
  expect((await passGate(subject, home, SILENT, "")).status).toBe("verified");
});

const HARMLESS: OffSwitch = { name: "harmless", env: { OTHER: "1" } };
const REFUSED: OffSwitch = { name: "refused", env: { TOY_REFUSED: "1" } };
const WINNING: OffSwitch = { name: "winning", env: { TOY_NO_HOOKS: "1" } };

test.each<[string, Tier, OffSwitch[], object]>([
  [
    "a refusal to start holds",
    "user",
    [HARMLESS, REFUSED],
    { status: "verified", tier: "managed" },
  ],
  [
    "a refusal hides no other switch",
    "managed",
    [REFUSED, WINNING],
    { status: "failed", reason: expect.stringMatching(/^tamper: with winning:/) },
  ],
  ["a user-tier image may lose", "user", [WINNING], { status: "verified", tier: "user" }],
  [
    "a crash proves nothing",
    "managed",
    [{ name: "invalid", files: { "invalid.json": "{" } }],
    { status: "unverified" },
  ],
  ["a claim alone earns no tier", "managed", [], { status: "verified", tier: "user" }],
])("tamper: %s", async (_, tier, offSwitches, expected) => {
  expect(
    await checkImage(await toy("", { offSwitches }, tier), { only: ["tamper"] }),
  ).toMatchObject(expected);
});
