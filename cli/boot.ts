// The package's `bin`. It runs the bundle with V8's code cache, which halves a command's start-up
// time. Node 20 has no such cache of its own.
import {
  accessSync,
  constants,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { Script } from "node:vm";
import { publish } from "../common/files.ts";
import { locatePaths } from "../common/paths.ts";

interface CodeCache {
  file: string;
  /** The start of the name of every cache file that was made from this bundle. */
  prefix: string;
}

const BUNDLE = join(__dirname, "cli.js");

if (process.argv.includes("--debug") || /sandbox|^\*$/.test(process.env.DEBUG ?? "")) {
  runWithSourceMap();
} else {
  runWithCodeCache();
}

/** Makes stack traces name source files. Node maps only the code that its own loader has read. */
function runWithSourceMap(): void {
  process.setSourceMapsEnabled(true);
  require("./cli.js");
}

function runWithCodeCache(): void {
  const cache = locateCache();
  const cachedData = tryCache(() => readFileSync(cache.file));
  const code = readFileSync(BUNDLE, "latin1");
  const source = `(function (require, __filename, __dirname) {${code}\n})`;
  const script = new Script(source, { filename: BUNDLE, cachedData });
  if (!cachedData || script.cachedDataRejected) {
    process.on("exit", (status) => {
      if (status === 0) tryCache(() => saveCache(cache, script));
    });
  }
  script.runInThisContext()(require, BUNDLE, __dirname);
}

/** Beside the bundle, so that an upgrade discards it, or else in the user's state folder. */
function locateCache(): CodeCache {
  // Each command has a cache of its own, because V8 compiles a function when it first runs.
  const words = process.argv.slice(2, process.argv[2] === "image" ? 4 : 3);
  const command = words.join("-").replace(/[^a-z-]/g, "");
  const name = `${process.version}-${command.slice(0, 20)}`;
  try {
    accessSync(__dirname, constants.W_OK);
    return { file: join(__dirname, "cache", name), prefix: "" };
  } catch {
    // The name identifies the bundle, because V8 would accept a cache of any other of its length.
    const { ino, ctimeMs } = statSync(BUNDLE);
    const prefix = `${ino}-${ctimeMs}-`;
    return { file: join(locatePaths().state.codeCache, prefix + name), prefix };
  }
}

function saveCache({ file, prefix }: CodeCache, script: Script): void {
  const folder = dirname(file);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const name of readdirSync(folder)) {
    if (!name.startsWith(prefix)) rmSync(join(folder, name));
  }
  publish(file, (draft) => writeFileSync(draft, script.createCachedData()));
}

/**
 * Gives `undefined` if the cache is missing or its folder is read-only. There is no debug log to
 * tell: a command that has one does not use the cache.
 */
function tryCache<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
