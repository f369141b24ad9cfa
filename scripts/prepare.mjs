// npm's `prepare` step: builds dist/, also in the clone that `npm install --global GIT_URL` makes.
// npm prepares that clone with a nested install that inherits --global, which goes wrong in two ways.
import { execFileSync } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { basename, join } from "node:path";

const {
  npm_config_global,
  npm_config_global_prefix = "",
  _PACOTE_NO_PREPARE_: nested,
} = process.env;

// It installs none of the clone's dependencies.
if (!existsSync("node_modules/esbuild")) {
  execFileSync("npm", ["ci", "--global=false", "--prefix=.", "--include=dev", "--ignore-scripts"], {
    stdio: "inherit",
  });
}

// And it leaves a link to the clone where the package is about to be unpacked, though the clone is then deleted.
const destination = join(npm_config_global_prefix, "lib/node_modules/sandbox");
const inClone = npm_config_global && !nested && basename(process.cwd()).startsWith("git-clone");
if (
  inClone &&
  lstatSync(destination, { throwIfNoEntry: false }) &&
  realpathSync(destination) === process.cwd()
) {
  unlinkSync(destination);
  mkdirSync(destination);
}

await import("./build.mjs");
