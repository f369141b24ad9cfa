// npm's `prepare` step: builds dist/, also in the clone that `npm install --global GIT_URL` makes.
// npm prepares that clone with a nested install that inherits --global, and needs two repairs.
// This file is JavaScript because it may run before any dependency is installed.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { basename, join } from "node:path";

installDependencies();
replaceLinkToClone();
execFileSync(process.execPath, ["--import=tsx", "scripts/build.ts"], { stdio: "inherit" });

/** The nested install leaves out the clone's own dependencies. */
function installDependencies() {
  if (existsSync("node_modules/esbuild")) return;
  const args = ["ci", "--global=false", "--prefix=.", "--include=dev", "--ignore-scripts"];
  execFileSync("npm", args, { stdio: "inherit" });
}

/** It also leaves a link to the clone where the package is to be unpacked. The clone then goes. */
function replaceLinkToClone() {
  const { env } = process;
  const isOuterGlobalInstall = env.npm_config_global && !env._PACOTE_NO_PREPARE_;
  if (!isOuterGlobalInstall || !basename(process.cwd()).startsWith("git-clone")) return;
  const destination = join(env.npm_config_global_prefix, "lib/node_modules", env.npm_package_name);
  if (!existsSync(destination) || realpathSync(destination) !== process.cwd()) return;
  unlinkSync(destination);
  mkdirSync(destination);
}
