import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { SILENT } from "../../common/progress.ts";
import { dropEvidence, loadEvidence, saveEvidence } from "../../verify/evidence.ts";
import { abilitiesOf, ensureChecked, passGate } from "../../verify/gate.ts";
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

test("it goes stale when the harness's probes change", () => {
  const [home, folder] = [scratchState(), scratch({ "probes.ts": "one" })];
  const key = { ...KEY, target: { ...TARGET, harness: { ...TARGET.harness, recipe: { folder } } } };
  saveEvidence(home, key, FAILED);
  expect(loadEvidence(home, key)).toEqual(FAILED);
  writeFileSync(join(folder, "probes.ts"), "two");
  expect(loadEvidence(home, key)).toBeUndefined();
});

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
