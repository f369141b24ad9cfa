import { readFileSync } from "node:fs";
import { execa } from "execa";
import { expect, test } from "vitest";
import { packagePath } from "../common/paths.ts";
import { scratch } from "./support/cli.ts";

const BELOW_SESSION = ["guard", "runtime", "harnesses", "workspace", "network", "model-proxy"];
const BELOW_VERIFY = [...BELOW_SESSION, "mock-model", "images", "session"];
/** The table in docs/architecture.md. Every folder may import `common/`. */
const MAY_IMPORT = {
  common: [],
  guard: [],
  "mock-model": [],
  runtime: [],
  harnesses: ["guard/types.ts", "mock-model/types.ts"],
  images: ["harnesses", "runtime"],
  workspace: ["runtime/types.ts"],
  network: ["images/clients", "runtime/types.ts"],
  "model-proxy": ["guard", "harnesses", "network"],
  session: BELOW_SESSION,
  verify: BELOW_VERIFY,
  config: ["guard", "harnesses", "images", "network", "runtime"],
  sandbox: [...BELOW_VERIFY, "verify", "config"],
  cli: [...BELOW_VERIFY, "verify", "config", "sandbox"],
};
const FORMS = [
  (path) => `import "../${path}";`,
  (path) => `export type { A } from "../../${path}";`,
  (path) => `await import("../../../${path}");`,
];

test("the linter refuses each import that goes the wrong way, and no other", async () => {
  const config = JSON.parse(readFileSync(packagePath("biome.json"), "utf8"));
  const files = { "biome.json": JSON.stringify({ ...config, $schema: undefined, vcs: undefined }) };
  const targets = [...Object.keys(MAY_IMPORT), "bench", "scripts", "test"].flatMap((folder) =>
    ["types.ts", "clients/deep.ts"].map((file) => `${folder}/${file}`),
  );
  const wrong = [];
  for (const [from, allowed] of Object.entries(MAY_IMPORT)) {
    for (const target of targets) {
      for (const [depth, form] of FORMS.entries()) {
        const file = `${from}/${"sub/".repeat(depth)}to-${target.replaceAll("/", "-")}`;
        files[file] = form(target);
        if (![from, "common", ...allowed].some((start) => target.startsWith(start)))
          wrong.push(file);
      }
    }
  }
  const { stdout, exitCode } = await execa(
    packagePath("node_modules/.bin/biome"),
    ["lint", "--reporter=github", "--max-diagnostics=none"],
    { cwd: scratch(files), reject: false },
  );
  const refused = [...stdout.matchAll(/noRestrictedImports,file=([^,]+)/g)].map(([, file]) =>
    file.replace(/.*sandbox-test-\w+\//, ""),
  );
  expect([exitCode, refused.sort()]).toEqual([1, wrong.sort()]);
});
