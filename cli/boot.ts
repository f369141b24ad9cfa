// The package's `bin`. It runs the bundle with V8's code cache, which halves the start-up time of a command.
// Node 20 has no cache of its own. This one is kept beside the bundle, so a rebuild or an upgrade discards it.
import {
  accessSync,
  constants,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { runInNewContext, Script } from "node:vm";
import { locatePaths } from "../common/paths.ts";

const filename = join(__dirname, "cli.js");
// V8 compiles a function when it first runs, so each command has a cache of its own.
const command = process.argv.slice(2, process.argv[2] === "image" ? 4 : 3).join("-");
const { folder, prefix } = placeCache();
const cacheFile = join(
  folder,
  `${prefix}${process.version}-${command.replace(/[^a-z-]/g, "").slice(0, 20)}`,
);

const cachedData = ignoringErrors(() => readFileSync(cacheFile));
const script = new Script(readFileSync(filename, "latin1"), { filename, cachedData });
if (!cachedData || script.cachedDataRejected) {
  process.on("exit", (status) => status === 0 && ignoringErrors(saveCache));
}
script.runInThisContext()(require, __filename, __dirname);

// In a long run V8 would let its heap grow by 60 MB of garbage, for no gain in speed. The flags are set late and put
// back before saving, because V8 rejects a cache that was made under other flags.
setTimeout(boundHeap, 1500).unref();

/** Where root has installed the package, each user keeps a cache. V8 would not see that it is another bundle's. */
function placeCache(): { folder: string; prefix: string } {
  try {
    accessSync(__dirname, constants.W_OK);
    return { folder: join(__dirname, "cache"), prefix: "" };
  } catch {
    const { ino, ctimeMs } = statSync(filename);
    return { folder: locatePaths().state.codeCache, prefix: `${ino}-${ctimeMs}-` };
  }
}

function boundHeap(): void {
  setFlags("--semi-space-growth-factor=1 --heap-growing-percent=20 --expose-gc");
  // The old generation's limit is set anew only by a full collection.
  runInNewContext("gc()");
}

function setFlags(flags: string): void {
  require("node:v8").setFlagsFromString(flags);
}

function saveCache(): void {
  setFlags("--semi-space-growth-factor=2 --heap-growing-percent=0 --no-expose-gc");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const name of readdirSync(folder)) if (!name.startsWith(prefix)) rmSync(join(folder, name));
  writeFileSync(`${cacheFile}.${process.pid}`, script.createCachedData());
  renameSync(`${cacheFile}.${process.pid}`, cacheFile);
}

/** The cache may be missing, and its folder read-only. */
function ignoringErrors<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
