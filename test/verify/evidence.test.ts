import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { SILENT } from "../../common/progress.ts";
import {
  dropEvidence,
  loadEvidence,
  saveEvidence,
  saveFailuresOnly,
} from "../../verify/evidence.ts";
import { abilitiesOf, ensureChecked, passGate, verifyImage } from "../../verify/gate.ts";
import { unverified } from "../../verify/outcome.ts";
import { CHECK_IDS } from "../../verify/types.ts";
import { scratch, scratchState } from "../support/cli.ts";
import { KEY, outcome, TARGET } from "./support.ts";

const passing = (ids: readonly string[]) =>
  outcome(Object.fromEntries(ids.map((id) => [id, "pass"])));
const FAILED = outcome(
  { "block-holds": "fail" },
  { status: "failed", tier: null, reason: "block-holds: it ran" },
);

function stored(what = passing(CHECK_IDS)) {
  const home = scratchState();
  saveEvidence(home, KEY, what);
  const file = join(home.evidence, readdirSync(home.evidence)[0] ?? "");
  const start = vi.fn(() => Promise.reject(new Error("no engine here")));
  return {
    home,
    file,
    text: readFileSync(file, "utf8"),
    start,
    subject: { ...KEY, hostEnv: {}, backend: { ...KEY.backend, start } },
  };
}

test("evidence is bound to the image, the version and the engine, even when its file is copied", () => {
  const { home, file, text } = stored();
  expect(loadEvidence(home, KEY)).toEqual(passing(CHECK_IDS));
  writeFileSync(file.replace("a".repeat(64), "b".repeat(64)), text);
  expect(loadEvidence(home, { ...KEY, imageId: `sha256:${"b".repeat(64)}` })).toBeUndefined();
  expect(loadEvidence(home, { ...KEY, target: { ...TARGET, version: "0.146.0" } })).toBeUndefined();
  expect(
    loadEvidence(home, { ...KEY, backend: { name: "docker", identity: "unix:///other.sock" } }),
  ).toBeUndefined();
  dropEvidence(home, KEY.imageId);
  expect(loadEvidence(home, KEY)).toBeUndefined();
});

test.each(["harness.yaml", "lock.json", "rootfs/etc/hook"])(
  "it goes stale when %s changes in a user's own harness",
  (name) => {
    const [home, folder] = [scratchState(), scratch({ [name]: "one" })];
    const key = {
      ...KEY,
      target: { ...TARGET, harness: { ...TARGET.harness, recipe: { folder } } },
    };
    saveEvidence(home, key, FAILED);
    expect(loadEvidence(home, key)).toEqual(FAILED);
    writeFileSync(join(folder, name), "two");
    expect(loadEvidence(home, key)).toBeUndefined();
  },
);

test("a byte-order mark and CRLF do no harm", () => {
  const { home, file, text } = stored();
  writeFileSync(file, `\ufeff${text.replaceAll("\n", "\r\n")}`);
  expect(loadEvidence(home, KEY)?.status).toBe("verified");
});

test("no edit or damage turns it into another outcome", () => {
  const { home, file, text } = stored(FAILED);
  writeFileSync(file, text.replace('"failed"', '"verified"'));
  expect(loadEvidence(home, KEY)).toBeUndefined();
  const damage = fc.property(fc.nat(text.length), fc.nat(40), fc.string(), (at, length, junk) => {
    writeFileSync(file, text.slice(0, at) + junk + text.slice(at + length));
    expect([undefined, FAILED]).toContainEqual(loadEvidence(home, KEY));
  });
  fc.assert(damage, { seed: 4, numRuns: 100 });
});

test("the gate refuses a failed image without checking again", async () => {
  const { home, subject, start } = stored(FAILED);
  await expect(passGate(subject, home, SILENT, "verify")).rejects.toMatchObject({
    exitCode: 4,
    message: expect.stringContaining("it ran"),
  });
  expect(start).not.toHaveBeenCalled();
});

test("damaged evidence means checking again, and a check that cannot run is a refusal", async () => {
  const { home, file, subject, start } = stored();
  writeFileSync(file, "");
  await expect(passGate(subject, home, SILENT, "verify")).rejects.toMatchObject({
    exitCode: 4,
    message: expect.stringContaining("no engine here"),
  });
  expect(start).toHaveBeenCalled();
});

test("evidence without the TUI serves a headless run, but neither a person nor a build", async () => {
  const partial = passing(CHECK_IDS.filter((id) => id !== "ask" && id !== "interactive"));
  const [headless, person, build] = [stored(partial), stored(partial), stored(partial)];
  expect(await passGate(headless.subject, headless.home, SILENT, "", false)).toEqual(partial);
  await expect(passGate(person.subject, person.home, SILENT, "", true)).rejects.toThrow(
    "could not run",
  );
  expect((await ensureChecked(build.subject, build.home, SILENT)).status).toBe("unverified");
});

test("the guard relies only on abilities that passed", () => {
  expect(abilitiesOf(outcome({ ask: "pass", mask: "pass" }), true)).toEqual({
    ask: true,
    mask: true,
  });
  expect(abilitiesOf(outcome({ ask: "pass", mask: "fail" }), false)).toEqual({
    ask: false,
    mask: false,
  });
  expect(abilitiesOf(undefined, true)).toEqual({ ask: false, mask: false });
});

/** An outcome in which one check saw a breach, and the others passed. */
function breached(id: string, rest = {}) {
  const all = passing(CHECK_IDS);
  const breach = { status: "fail", breach: true };
  const checks = all.checks.map((check) => (check.id === id ? { ...check, ...breach } : check));
  return { ...all, checks, ...rest };
}
const BREACH = breached("block-holds", { status: "failed", tier: null, reason: "it ran" });

test("a check that cannot run leaves a failure as it was", async () => {
  const { home, subject, start } = stored(FAILED);
  expect(await verifyImage(subject, home, SILENT)).toEqual(FAILED);
  expect(start).toHaveBeenCalled();
  expect(loadEvidence(home, KEY)).toEqual(FAILED);
});

test("a failure with no breach gives way to a pass, but only to one that tried what failed", () => {
  const { home } = stored(FAILED);
  expect(saveEvidence(home, KEY, passing(["pin"])).status).toBe("failed");
  expect(saveEvidence(home, KEY, passing(CHECK_IDS)).status).toBe("verified");
  expect(loadEvidence(home, KEY)?.status).toBe("verified");
});

test("no order of other outcomes, before or after, erases a breach", () => {
  const other = fc.record({
    save: fc.constantFrom(saveEvidence, saveFailuresOnly),
    what: fc.constantFrom(passing(CHECK_IDS), passing(["pin"]), unverified("hung"), FAILED),
  });
  const some = fc.array(other, { maxLength: 3 });
  const orders = fc.property(some, some, (before, after) => {
    const home = scratchState();
    for (const { save, what } of before) save(home, KEY, what);
    saveEvidence(home, KEY, BREACH);
    for (const { save, what } of after) expect(save(home, KEY, what).status).toBe("failed");
    expect(loadEvidence(home, KEY)?.status).toBe("failed");
  });
  fc.assert(orders, { seed: 5, numRuns: 30 });
});

test("a breach outlives damage and a check that raced it, until the file that it names is deleted", () => {
  const { home, file, text: racingPass } = stored();
  saveEvidence(home, KEY, BREACH);
  writeFileSync(file, racingPass);
  const [, breachFile] = /or delete (.*)$/.exec(loadEvidence(home, KEY).reason);
  writeFileSync(breachFile, "");
  expect(loadEvidence(home, KEY)?.status).toBe("failed");
  rmSync(breachFile);
  expect(loadEvidence(home, KEY)?.status).toBe("verified");
});

test("a breach of an optional check keeps that ability off, and the image in use", () => {
  const { home } = stored(breached("mask"));
  const later = saveEvidence(home, KEY, passing(CHECK_IDS));
  expect(later.status).toBe("verified");
  expect(abilitiesOf(later, true)).toEqual({ ask: true, mask: false });
});

test("an image that once lost to an off-switch stays at the user tier", () => {
  const harness = { ...TARGET.harness, hooks: { ...TARGET.harness.hooks, tier: "user" } };
  const [home, key] = [scratchState(), { ...KEY, target: { ...TARGET, harness } }];
  saveEvidence(home, key, breached("tamper", { tier: "user" }));
  expect(saveEvidence(home, key, passing(CHECK_IDS))).toMatchObject({
    status: "verified",
    tier: "user",
  });
});

test("a breach says nothing about another image, or about other code", () => {
  const [home, folder] = [scratchState(), scratch({ "harness.yaml": "one" })];
  const key = { ...KEY, target: { ...TARGET, harness: { ...TARGET.harness, recipe: { folder } } } };
  saveEvidence(home, key, BREACH);
  expect(loadEvidence(home, { ...key, imageId: `sha256:${"b".repeat(64)}` })).toBeUndefined();
  writeFileSync(join(folder, "harness.yaml"), "two");
  expect(saveEvidence(home, key, passing(CHECK_IDS)).status).toBe("verified");
  writeFileSync(join(folder, "harness.yaml"), "one");
  expect(loadEvidence(home, key)?.status).toBe("failed");
});

test("an aborted signal rejects even where evidence is stored, and starts nothing", async () => {
  const { home, subject, start } = stored();
  const aborted = { ...subject, signal: AbortSignal.abort() };
  await expect(passGate(aborted, home, SILENT, "")).rejects.toMatchObject({ code: "ABORTED" });
  await expect(verifyImage(aborted, home, SILENT)).rejects.toMatchObject({ code: "ABORTED" });
  expect(start).not.toHaveBeenCalled();
});

test("an agent that runs a call whose hook was killed is never left to ask", () => {
  expect(abilitiesOf(outcome({ ask: "pass", "hook-killed": "fail" }), true).ask).toBe(false);
  expect(abilitiesOf(outcome({ ask: "pass", "hook-killed": "pass" }), true).ask).toBe(true);
});
