// Usage: matrix.ts [--check] [--changed] [HARNESS...]. Builds and checks the agents, and writes docs/harnesses.md's rows.
// --check writes nothing, and fails when a row differs from what was measured.
// --changed takes only the agents whose image, checks or row differ from when the row was written.
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { execa } from "execa";
import { packagePath } from "../common/paths.ts";
import { HARNESSES } from "../harnesses/registry.ts";
import type { Target } from "../harnesses/types.ts";
import { planImages } from "../images/plan.ts";
import { BIN, cleanEnv, SHARED_HOME } from "../test/support/cli.ts";
import { codeVersion } from "../verify/code-version.ts";

const PAGE = packagePath("docs/harnesses.md");
const INPUTS = packagePath("scripts/matrix-inputs.json");
const MATRIX = /(?<=<!-- matrix -->\n)[\s\S]*(?=<!-- \/matrix -->)/;
/** Measured beside the pins, to show what a release changes. */
const OLDER: Record<string, string[]> = { claudecode: ["2.1.156"], codex: ["0.146.0"] };
/** Compiled from source, which takes longer than CI has. */
const SLOW = ["zeptoclaw"];

const flags = { check: { type: "boolean" }, changed: { type: "boolean" } } as const;
const { values, positionals: names } = parseArgs({ options: flags, allowPositionals: true });
const page = readFileSync(PAGE, "utf8");
const written = rowsOf(MATRIX.exec(page)?.[0] ?? "");
const inputs: Record<string, string> = JSON.parse(readFileSync(INPUTS, "utf8"));
const all = HARNESSES.filter(({ probes }) => probes).flatMap((harness) =>
  [harness.pin, ...(OLDER[harness.name] ?? [])].map((version) => ({ harness, version })),
);
const unknown = names.find((name) => !all.some(({ harness }) => harness.name === name));
if (unknown) throw new Error(`There is no agent named ${unknown}.`);

const chosen = all.filter((target) => {
  const { name } = target.harness;
  if (names.length > 0) return names.includes(name);
  const unchanged = inputs[specOf(target)] === inputsOf(target, written);
  return !values.changed || !(unchanged || (values.check && SLOW.includes(name)));
});
// A vendor's own host is contacted only for an agent that is named.
const built = chosen.filter(
  (target) =>
    names.length > 0 || !planOf(target).install.downloads.some(({ source }) => "url" in source),
);
// A failed build shows in its row.
if (built.length > 0) await sandbox(["image", "build", ...built.map(specOf)], "inherit");
const table =
  chosen.length > 0
    ? await sandbox(["coverage", "--format=markdown", ...chosen.map(specOf)], "pipe")
    : "";
const measured = rowsOf(table);

if (values.check) {
  const drifted = chosen
    .map(specOf)
    .filter((spec) => !measured.has(spec) || measured.get(spec) !== written.get(spec));
  for (const spec of drifted)
    console.error(`docs:     ${written.get(spec)}\nmeasured: ${measured.get(spec)}`);
  console.log(`${drifted.length} of the ${chosen.length} rows that were looked at have drifted.`);
  if (drifted.length > 0) console.log("If that is meant, run: npm run docs:matrix -- --changed");
  process.exitCode = drifted.length > 0 ? 1 : 0;
} else if (measured.size > 0) {
  const rows = all.flatMap(
    (target) => measured.get(specOf(target)) ?? written.get(specOf(target)) ?? [],
  );
  writeFileSync(
    PAGE,
    page.replace(MATRIX, () => `${[...table.split("\n", 2), ...rows].join("\n")}\n`),
  );
  const hashes = all.map((target) => [
    specOf(target),
    chosen.includes(target) ? inputsOf(target, measured) : inputs[specOf(target)],
  ]);
  writeFileSync(INPUTS, `${JSON.stringify(Object.fromEntries(hashes), null, 2)}\n`);
}

async function sandbox(args: string[], stdout: "inherit" | "pipe"): Promise<string> {
  const options = {
    env: cleanEnv({ SANDBOX_HOME: SHARED_HOME }),
    extendEnv: false,
    stdout,
    stderr: "inherit",
  } as const;
  return (
    (
      await execa(process.execPath, [BIN, ...args, "--runtime=docker"], {
        ...options,
        reject: stdout === "pipe",
      })
    ).stdout ?? ""
  );
}

function specOf({ harness, version }: Target): string {
  return `${harness.name}@${version}`;
}

function planOf(target: Target): ReturnType<typeof planImages> {
  return planImages(target, { packages: [] }, "x64");
}

/** Holds the row too, so that a row edited by hand is measured again. */
function inputsOf(target: Target, rows: Map<string, string>): string {
  const parts = [planOf(target).agent.tag, codeVersion(target.harness), rows.get(specOf(target))];
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 16);
}

/** The rows of a Markdown table, by `name@version`. */
function rowsOf(markdown: string): Map<string, string> {
  const rows = markdown.split("\n").filter((line) => line.startsWith("| "));
  return new Map(rows.map((row) => [row.slice(2).split(" | ", 2).join("@"), row]));
}
