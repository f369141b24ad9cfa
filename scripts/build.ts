// Builds dist/: the command line, the library with its types, and the helper programs.
// The dependencies are bundled, so both entries run the very code that the evidence names.
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type BuildOptions, build, type Metafile, type Plugin } from "esbuild";
import { execa } from "execa";
import { packagePath } from "../common/paths.ts";
import { defaultPack } from "../guard/default-pack.ts";
import { FOR_NODE, librariesAmong, trimDockerode } from "./bundling.ts";
import { hashCheckCode } from "./code-hashes.ts";

/** The programs that run apart from the command line, by their file in dist/. */
const PROGRAMS = {
  "relay.cjs": "session/relay/main.ts",
  "reclaim.cjs": "sandbox/backends/openshell/reclaim-main.ts",
  "stamp.js": "workspace/snapshot/stamp-main.ts",
  "repair.js": "workspace/shield/repair-main.ts",
};

/** CommonJS starts faster than an ES module. An `import()` still runs its module only on demand. */
const COMMON_JS = {
  ...FOR_NODE,
  format: "cjs",
  supported: { "dynamic-import": false },
  define: { "import.meta.dirname": "__dirname" },
  minify: true,
} satisfies BuildOptions;

const SOURCE_MAP = { sourcemap: true, sourcesContent: false } satisfies BuildOptions;

/** Without `--`, Node takes `--env-file` from our arguments, and obeys that file's NODE_OPTIONS. */
const SHEBANG = "#!/usr/bin/env -S node --";

process.chdir(packagePath());
rmSync("dist", { recursive: true, force: true });
const codeHashes = await hashCheckCode(packagePath());
const plugins = [
  trimDockerode,
  inlineResult("guard/default-pack.ts", "defaultPack", defaultPack()),
  inlineResult("verify/built-code-hashes.ts", "builtCodeHashes", codeHashes),
];
const [cli, library] = await Promise.all([
  buildCli(),
  buildLibrary(),
  buildTypes(),
  buildPrograms(),
]);
writeFileSync("dist/package.json", '{ "type": "commonjs" }\n');
writeFileSync("dist/code-hashes.json", JSON.stringify(codeHashes));
writeLicences([...Object.keys(cli.inputs), ...Object.keys(library.inputs)]);

async function buildCli(): Promise<Metafile> {
  const { metafile } = await build({
    ...COMMON_JS,
    ...SOURCE_MAP,
    entryPoints: ["cli/main.ts"],
    outfile: "dist/cli.js",
    metafile: true,
    plugins,
    // Short lines keep the escapes below from shifting the source map of the code after them.
    lineLimit: 200,
  });
  // Escape what esbuild leaves in regular expressions and comments: cli/boot.ts reads the bundle
  // as Latin-1, which is several times faster than UTF-8.
  const ascii = readFileSync("dist/cli.js", "utf8").replace(
    /[\u0080-\uffff]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  writeFileSync("dist/cli.js", ascii);

  await build({
    ...COMMON_JS,
    entryPoints: ["cli/boot.ts"],
    outfile: "dist/sandbox.js",
    external: ["./cli.js"],
    banner: { js: SHEBANG },
  });
  chmodSync("dist/sandbox.js", 0o755);
  return metafile;
}

async function buildLibrary(): Promise<Metafile> {
  // The bundled CommonJS packages need a `require` for Node's own modules.
  const defineRequire = [
    'import { createRequire as createBundleRequire } from "node:module";',
    "const require = createBundleRequire(import.meta.url);",
  ];
  const { metafile } = await build({
    ...FOR_NODE,
    ...SOURCE_MAP,
    entryPoints: ["index.ts"],
    outfile: "dist/index.mjs",
    format: "esm",
    metafile: true,
    plugins,
    banner: { js: defineRequire.join("\n") },
  });
  return metafile;
}

async function buildTypes(): Promise<void> {
  await execa("tsc", ["--project", "tsconfig.build.json"], { preferLocal: true });
  writeFileSync("dist/types/package.json", '{ "type": "module" }\n');
  // Load Node's types for the consumer, whose own `types` setting may leave them out.
  const entry = "dist/types/index.d.ts";
  writeFileSync(entry, `/// <reference types="node" />\n${readFileSync(entry, "utf8")}`);
}

async function buildPrograms(): Promise<void> {
  const builds = Object.entries(PROGRAMS).map(([name, source]) =>
    build({ ...COMMON_JS, entryPoints: [source], outfile: `dist/${name}`, plugins }),
  );
  await Promise.all(builds);
}

/** Replaces a module by one whose only export is a function that returns `result`. */
function inlineResult(file: string, exported: string, result: unknown): Plugin {
  const json = JSON.stringify(JSON.stringify(result));
  return {
    name: `inline-${exported}`,
    setup(builder) {
      builder.onLoad({ filter: new RegExp(`/${file}$`) }, () => ({
        contents: `export const ${exported} = () => JSON.parse(${json});`,
      }));
    },
  };
}

function writeLicences(bundledFiles: string[]): void {
  const notices = librariesAmong(".", bundledFiles).map(({ name, version, license, folder }) => {
    const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
    const text = file ? readFileSync(join(folder, file), "utf8") : "";
    return `${name} ${version} (${license})\n\n${text}`;
  });
  writeFileSync("dist/THIRD-PARTY.txt", notices.join(`\n${"-".repeat(80)}\n`));
}
