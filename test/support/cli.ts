import { createHash } from "node:crypto";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa, type Options } from "execa";
import { onTestFinished } from "vitest";
import { packagePath } from "../../common/paths.ts";
import { StateFolder } from "../../common/state-folder.ts";
import { cleanEnv } from "./clean-env.ts";

export const BIN = packagePath("dist", "sandbox.js");

/** A home that outlives the tests, so that each image is checked once and not once a test. */
export const SHARED_HOME = join(
  tmpdir(),
  `sandbox-test-home-${createHash("sha256").update(BIN).digest("hex").slice(0, 8)}`,
);

export { cleanEnv };

/** A folder with these files in it, removed when the test ends. */
export function scratch(files = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "sandbox-test-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content as string);
  }
  return folder;
}

/** An empty state folder, removed when the test ends. */
export const scratchState = (files = {}) => new StateFolder(scratch(files));

/** The built command line with `home` as its `SANDBOX_HOME`. A failing exit does not throw. */
export function sandboxAt(home = scratch(), defaults: Options = {}) {
  return (args: string[], options: Options = {}) =>
    execa(process.execPath, ["--", BIN, ...args], {
      reject: false,
      ...("input" in options ? {} : { stdin: "ignore" }),
      ...defaults,
      ...options,
      extendEnv: false,
      env: cleanEnv({ SANDBOX_HOME: home, ...defaults.env, ...options.env }),
    });
}
