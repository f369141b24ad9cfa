// Usage: matrix.ts [--check] [HARNESS...]
// Builds the agents, checks each one afresh, and writes their rows in docs/harnesses.md.
// With --check it writes nothing, and fails when a row differs from what it measured.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { execa } from "execa";
import { packagePath } from "../common/paths.ts";
import { findHarness, HARNESSES } from "../harnesses/registry.ts";
import type { Target } from "../harnesses/types.ts";
import { planImages } from "../images/plan.ts";
import { cleanEnv } from "../test/support/clean-env.ts";
import { needsAccount } from "../verify/outcome.ts";

const PAGE = packagePath("docs/harnesses.md");
const MATRIX = /(?<=<!-- matrix -->\n)[\s\S]*(?=<!-- \/matrix -->)/;

/** Versions that are measured beside the pins, to show what a release changes. */
const OLDER_VERSIONS: Record<string, string[]> = { claudecode: ["2.1.156"], codex: ["0.146.0"] };

const ALL_TARGETS: Target[] = HARNESSES.filter(({ probes }) => probes).flatMap((harness) => {
  const versions = [harness.pin, ...(OLDER_VERSIONS[harness.name] ?? [])];
  return versions.map((version) => ({ harness, version }));
});

// The state folder is new, so no row can come from stored evidence.
const home = mkdtempSync(join(tmpdir(), "sandbox-matrix-"));
const sandbox = execa({ env: cleanEnv({ SANDBOX_HOME: home }), extendEnv: false, stdin: "ignore" });
try {
  await main();
} finally {
  rmSync(home, { recursive: true, force: true });
}

async function main(): Promise<void> {
  const options = { check: { type: "boolean" } } as const;
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const named = positionals.map((name) => findHarness(name));
  const targets = ALL_TARGETS.filter(
    ({ harness }) => named.length === 0 || named.includes(harness),
  );

  const checkable: string[] = [];
  for (const target of targets) {
    const obstacle = whyNotChecked(target, named.length > 0);
    if (obstacle) console.log(`Not checked: ${specOf(target)}. ${obstacle}`);
    else checkable.push(specOf(target));
  }
  await buildAndCheck(checkable);

  const specs = targets.map(specOf);
  const args = commandLine("coverage", "--format=markdown", ...specs);
  const { stdout: table } = await sandbox(process.execPath, args);
  if (values.check) compareRows(specs, table);
  else writeRows(table);
}

function whyNotChecked(target: Target, isNamed: boolean): string | undefined {
  const accountNeeded = needsAccount(target.harness);
  if (accountNeeded || isNamed) return accountNeeded;
  const { downloads } = planImages(target, { packages: [] }, "x64").install;
  if (!downloads.some(({ source }) => "url" in source)) return undefined;
  return "It comes from its vendor's own host, which is contacted only for an agent that you name.";
}

/** Builds one image at a time and checks one at a time, with the builds running ahead. */
async function buildAndCheck(specs: string[]): Promise<void> {
  let checks = Promise.resolve();
  for (const spec of specs) {
    if (!(await runStep("build", spec, "--no-verify"))) continue;
    checks = checks.then(async () => {
      await runStep("verify", spec);
    });
  }
  await checks;
}

/** Runs one `sandbox image` command and prints its time, or on a failure all its output. */
async function runStep(verb: string, spec: string, ...flags: string[]): Promise<boolean> {
  const args = commandLine("image", verb, spec, ...flags);
  const { failed, all, durationMs } = await sandbox(process.execPath, args, {
    all: true,
    reject: false,
  });
  console.log(`${verb} ${spec}: ${failed ? "FAILED" : "ok"}, ${Math.round(durationMs / 1000)} s`);
  if (failed) {
    console.log(all);
    process.exitCode = 1;
  }
  return !failed;
}

function commandLine(...args: string[]): string[] {
  return [packagePath("dist/sandbox.js"), ...args, "--runtime=docker"];
}

function compareRows(specs: string[], table: string): void {
  const written = rowsBySpec(readFileSync(PAGE, "utf8"));
  const measured = rowsBySpec(table);
  const drifted = specs.filter(
    (spec) => !measured.has(spec) || measured.get(spec) !== written.get(spec),
  );
  for (const spec of drifted) {
    console.error(`docs:     ${written.get(spec)}\nmeasured: ${measured.get(spec)}`);
  }
  console.log(`${drifted.length} of ${specs.length} rows differ from docs/harnesses.md.`);
  if (drifted.length === 0) return;
  console.log("If that is meant, run: npm run docs:matrix -- HARNESS...");
  process.exitCode = 1;
}

/** Replaces the rows that were measured, and keeps the others. */
function writeRows(table: string): void {
  const page = readFileSync(PAGE, "utf8");
  const known = new Map([...rowsBySpec(page), ...rowsBySpec(table)]);
  const heading = table.split("\n", 2);
  const rows = ALL_TARGETS.flatMap((target) => known.get(specOf(target)) ?? []);
  writeFileSync(
    PAGE,
    page.replace(MATRIX, () => `${[...heading, ...rows].join("\n")}\n`),
  );
}

/** The rows of a Markdown table, by `name@version`. */
function rowsBySpec(markdown: string): Map<string, string> {
  const rows = markdown.split("\n").filter((line) => line.startsWith("| "));
  return new Map(rows.map((row) => [row.slice(2).split(" | ", 2).join("@"), row]));
}

function specOf({ harness, version }: Target): string {
  return `${harness.name}@${version}`;
}
