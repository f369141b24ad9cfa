import { createHash } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { build, type Metafile } from "esbuild";
import type { CodeHashes } from "../verify/built-code-hashes.ts";
import { filesUnder, hashFiles } from "../verify/code-version.ts";
import { FOR_NODE, librariesAmong, trimDockerode } from "./bundling.ts";

type ImportGraph = Metafile["inputs"];

/** The import graph starts here. The check is handed its backend and network, so they count. */
const CHECK_ENTRY = "verify/gate.ts";
const ENTRY_FOLDERS = ["sandbox/backends", "network", "session"];

/** Folders that the check reads as data. Data that lies beside an imported module is found too. */
const ASSET_FOLDERS = ["verify/assets", "guard/rules"];

/** The graph stops at the list of all agents, as a check runs only one, and at the command line. */
const LEFT_OUT = /^(harnesses\/registry\.ts$|cli\/)/;

/** Hashes the code that evidence is bound to, in the source tree at `root`. */
export async function hashCheckCode(root: string): Promise<CodeHashes> {
  const pathsUnder = (folder: string): string[] =>
    filesUnder(join(root, folder)).map((file) => join(folder, file));
  const checkEntries = [CHECK_ENTRY, ...ENTRY_FOLDERS.flatMap(pathsUnder).filter(isModule)];
  const harnesses = readdirSync(join(root, "harnesses"))
    .filter((name) => existsSync(join(root, "harnesses", name, "harness.ts")))
    .map((name) => {
      const folder = join("harnesses", name);
      const files = pathsUnder(folder);
      const entries = files.filter((file) => dirname(file) === folder && isModule(file));
      return { name, files, entries };
    });

  const allEntries = [...checkEntries, ...harnesses.flatMap(({ entries }) => entries)];
  const graph = await readImportGraph(root, allEntries);
  const hashFrom = (entries: string[], assets: string[]): string =>
    hashCode(root, [...reachableFrom(graph, entries), ...assets]);
  return {
    check: hashFrom(checkEntries, ASSET_FOLDERS.flatMap(pathsUnder)),
    harnesses: Object.fromEntries(
      harnesses.map(({ name, entries, files }) => [name, hashFrom(entries, files)]),
    ),
  };
}

async function readImportGraph(root: string, entries: string[]): Promise<ImportGraph> {
  const contents = entries.map((file) => `import ${JSON.stringify(`./${file}`)};`).join("\n");
  const { metafile } = await build({
    ...FOR_NODE,
    absWorkingDir: root,
    stdin: { contents, resolveDir: root },
    format: "esm",
    // Keep the path of each library below `root`, even where node_modules is a link.
    preserveSymlinks: true,
    plugins: [trimDockerode],
    metafile: true,
    write: false,
  });
  return metafile.inputs;
}

function reachableFrom(graph: ImportGraph, entries: string[]): string[] {
  const reached = new Set(entries);
  // A Set's iterator also visits what is added on the way.
  for (const file of reached) {
    for (const { path } of graph[file]?.imports ?? []) {
      const isFile = path in graph && !path.includes(":");
      if (isFile && !LEFT_OUT.test(path)) reached.add(path);
    }
  }
  return [...reached];
}

/** Our own files count by their content, with the data beside them. Libraries count by version. */
function hashCode(root: string, files: string[]): string {
  const own = files.filter((file) => !file.includes("node_modules/"));
  const moduleFolders = new Set(own.filter(isModule).map((file) => dirname(file)));
  const data = [...moduleFolders].flatMap((folder) => dataFilesIn(root, folder));
  const libraries = librariesAmong(root, files).map(({ name, version }) => `${name}@${version}`);
  return createHash("sha256")
    .update(hashFiles(root, new Set([...own, ...data])))
    .update(libraries.join(" "))
    .digest("hex");
}

function dataFilesIn(root: string, folder: string): string[] {
  return readdirSync(join(root, folder), { withFileTypes: true })
    .filter((entry) => entry.isFile() && !/^\.|\.(ts|md)$/.test(entry.name))
    .map(({ name }) => join(folder, name));
}

function isModule(file: string): boolean {
  return file.endsWith(".ts");
}
