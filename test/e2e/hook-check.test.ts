import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { packagePath } from "../../common/paths.ts";
import { SILENT } from "../../common/progress.ts";
import { loadEvidence } from "../../verify/evidence.ts";
import { verifyImage } from "../../verify/gate.ts";
import { CHECK_IDS } from "../../verify/types.ts";
import { containersOf, statuses, subjectOf } from "../support/check.ts";
import { sandboxAt, scratch, scratchState } from "../support/cli.ts";
import { deriveImage } from "../support/images.ts";

const ALL_PASS = Object.fromEntries(CHECK_IDS.map((id) => [id, "pass"]));

test.each([
  ["claudecode@2.1.358", {}],
  ["claudecode@2.1.156", { "hook-killed": "fail" }],
  ["codex@0.177.4", { ask: "unsupported" }],
  ["codex@0.146.0", { ask: "unsupported", "hook-killed": "fail" }],
])(
  "%s builds, is verified at the managed tier, and matches its row in the docs",
  async (spec, exceptions) => {
    // A new state folder has no evidence to reuse.
    const sandbox = sandboxAt();
    const built = await sandbox(["image", "build", spec, "--json"]);
    expect(built.exitCode, built.stdout + built.stderr).toBe(0);
    expect(built.stderr).toMatch(/^Check /m);
    const [report] = JSON.parse(built.stdout);
    expect(report).toMatchObject({ status: "verified", tier: "managed" });
    expect(statuses(report)).toEqual({ ...ALL_PASS, ...exceptions });
    const { calls } = report.checks.find(({ id }) => id === "block-holds");
    expect(calls[0]).toMatchObject({
      sent: expect.stringContaining("touch"),
      events: ["PreToolUse"],
      verdict: "block",
      effect: false,
    });

    const row = (await sandbox(["coverage", spec, "--format", "markdown"])).stdout.split("\n")[2];
    expect(readFileSync(packagePath("docs/harnesses.md"), "utf8").split("\n")).toContain(row);
  },
);

const replaceHook = (script: string) =>
  [["COPY hook /opt/sandbox/hook"], { hook: `#!/bin/bash\n${script}\n` }] as const;
const GUARD_DOWN = `(: </dev/tcp/127.0.0.1/47001) 2>/dev/null || exit 0
/opt/sandbox/hook-client "$1"; status=$?
((status >= 100)) && exit $((status - 100)); [[ -n $2 ]] || { echo no >&2; exit 2; }`;

test.each([
  [
    "claudecode",
    "no hook config",
    "hooks-fire",
    ["RUN rm /etc/claude-code/managed-settings.json"],
    {},
  ],
  ["codex", "no hook config", "hooks-fire", ["RUN rm /etc/codex/requirements.toml"], {}],
  [
    "claudecode",
    "a hook that always allows",
    "block-holds",
    ...replaceHook('/opt/sandbox/hook-client "$1" >/dev/null; exit 0'),
  ],
  [
    "claudecode",
    "a hook that always denies",
    "allow-runs",
    ...replaceHook("[[ -n $2 ]] || { echo no >&2; exit 2; }"),
  ],
  ["codex", "a hook that allows when the guard is down", "fail-closed", ...replaceHook(GUARD_DOWN)],
])("%s with %s fails %s, and run refuses it", async (spec, _, check, steps, files) => {
  const image = await deriveImage(spec, [...steps], files);
  const [sandbox, out] = [sandboxAt(), scratch()];
  const [junit, summary] = [join(out, "new", "junit.xml"), join(out, "summary.md")];
  const args = ["image", "verify", spec, "--image", image, "--json", "--junit", junit];
  const checked = await sandbox(args, { env: { GITHUB_STEP_SUMMARY: summary } });
  const [report] = JSON.parse(checked.stdout);
  expect(checked.exitCode).toBe(1);
  expect(report).toMatchObject({ status: "failed", tier: null });
  expect(statuses(report)[check]).toBe("fail");
  expect(readFileSync(junit, "utf8")).toMatch(new RegExp(`name="${check}">\\s*<failure`));
  expect(readFileSync(summary, "utf8")).toContain(`| ${check} | fail |`);

  const run = await sandbox([
    "run",
    spec,
    scratch(),
    "--image",
    image,
    "--mock",
    "-p",
    "$ touch ran",
  ]);
  expect(run).toMatchObject({ exitCode: 4, stdout: "" });
  expect(run.stderr).toContain("it failed the hook check");
});

test("run checks an extended image without its TUI, and image verify completes the evidence", async () => {
  const image = await deriveImage("claudecode", ["RUN echo mine >/etc/extended"]);
  const home = scratch();
  const run = await sandboxAt(home)([
    "run",
    "claude",
    scratch(),
    "--image",
    image,
    "--mock",
    "-p",
    "$ cat /etc/extended",
  ]);
  expect(run, run.stderr).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("mine") });
  const [file = ""] = readdirSync(join(home, "evidence"));
  const stored = () =>
    statuses(JSON.parse(readFileSync(join(home, "evidence", file), "utf8")).outcome);
  expect(stored()).toMatchObject({ tamper: "pass", mask: "pass" });
  expect(stored()).not.toHaveProperty("interactive");

  const checked = await sandboxAt(home)(["image", "verify", "claude", "--image", image]);
  expect(checked.stdout).toContain("verified, managed tier");
  expect(stored()).toEqual(ALL_PASS);
});

test.each([
  ["while its containers start", 0],
  ["while the agent runs", 1500],
])("a check that is aborted %s removes its containers and stores nothing", async (_, delayMs) => {
  const image = await subjectOf("claudecode", await deriveImage("claudecode", ["RUN true"]));
  const state = scratchState();
  const controller = new AbortController();
  let abortedAt = 0;
  const start = (plan) => {
    setTimeout(() => {
      abortedAt ||= Date.now();
      controller.abort();
    }, delayMs);
    return image.backend.start(plan);
  };
  const aborting = { ...image, backend: { ...image.backend, start }, signal: controller.signal };
  await expect(verifyImage(aborting, state, SILENT)).rejects.toMatchObject({ code: "ABORTED" });
  expect(Date.now() - abortedAt).toBeLessThan(10_000);
  expect(await containersOf(image.imageId)).toEqual([]);
  expect(readdirSync(state.root)).toEqual([]);
});

test("a breach that comes and goes keeps the image refused, until its record is deleted", async () => {
  const hook = '#!/bin/bash\n[[ -e /tmp/asleep ]] || exec /opt/sandbox/hook-real "$@"\n';
  const steps = ["RUN mv /opt/sandbox/hook /opt/sandbox/hook-real", "COPY hook /opt/sandbox/hook"];
  const image = await subjectOf("claudecode", await deriveImage("claudecode", steps, { hook }));
  const state = scratchState();
  const check = (what) => verifyImage(what, state, SILENT, ["block-holds"]);
  async function startAsleep(plan) {
    const box = await image.backend.start(plan);
    const touch = await box.exec({ argv: ["/bin/touch", "/tmp/asleep"], cwd: "/", env: {} });
    touch.stdout.resume();
    touch.stderr.resume();
    await touch.exited;
    return box;
  }

  const first = await check({ ...image, backend: { ...image.backend, start: startAsleep } });
  expect(first).toMatchObject({ status: "failed", checks: [{ breach: true }] });
  const second = await check(image);
  expect(second).toMatchObject({ status: "failed", reason: expect.stringContaining("later pass") });
  rmSync(second.reason.replace(/.* or delete /, ""));
  expect(loadEvidence(state, image)?.status).toBe("verified");
});
