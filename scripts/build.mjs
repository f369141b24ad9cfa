// Bundles the command line into dist/. The package has no dependencies at run time.
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { inlinePack } from "../guard/inline-pack.mjs";

/** dockerode loads gRPC, protobuf, ssh2 and tar-fs at start, for features that are not used here. */
const trimDockerode = {
  name: "trim-dockerode",
  setup(builder) {
    builder.onResolve({ filter: /^(\.\/(session|buildkit|ssh)|tar-fs)$/ }, ({ path, importer }) =>
      /node_modules\/(dockerode|docker-modem)\//.test(importer)
        ? { path, namespace: "unused" }
        : undefined,
    );
    builder.onLoad({ filter: /./, namespace: "unused" }, () => ({
      contents: "module.exports = {}",
    }));
    // It also formats each request in depth for a debug log that is off.
    builder.onLoad({ filter: /docker-modem\/lib\/modem\.js$/ }, ({ path }) => ({
      contents: readFileSync(path, "utf8").replace("debug('Sending:", "debug.enabled && $&"),
    }));
  },
};

const shared = {
  bundle: true,
  platform: "node",
  target: "node20.19",
  // CommonJS starts faster than Node's loader for ES modules. An `import()` still runs its module only when called.
  format: "cjs",
  supported: { "dynamic-import": false },
  define: { "import.meta.dirname": "__dirname" },
  minify: true,
  logLevel: "warning",
};

/** The programs that run apart from the command line, by their file in dist/. */
const PROGRAMS = {
  "relay.cjs": "session/relay/main.ts",
  "reclaim.cjs": "sandbox/backends/openshell/reclaim-main.ts",
  "stamp.js": "workspace/snapshot/stamp-main.ts",
  "repair.js": "workspace/shield/repair-main.ts",
};

/** Without `--`, Node itself reads `--env-file` from our arguments, and obeys that file's NODE_OPTIONS on the host. */
const SHEBANG = "#!/usr/bin/env -S node --";

rmSync("dist", { recursive: true, force: true });
const [{ metafile }] = await Promise.all([
  build({
    ...shared,
    entryPoints: ["cli/main.ts"],
    outfile: "dist/cli.js",
    metafile: true,
    plugins: [inlinePack, trimDockerode],
    // cli/boot.ts calls this function.
    banner: { js: '(function (require, __filename, __dirname) {"use strict";' },
    footer: { js: "})" },
  }),
  build({
    ...shared,
    entryPoints: ["cli/boot.ts"],
    outfile: "dist/sandbox.js",
    banner: { js: SHEBANG },
  }),
  ...Object.entries(PROGRAMS).map(([name, source]) =>
    build({ ...shared, entryPoints: [source], outfile: `dist/${name}` }),
  ),
]);
// Pure ASCII loads several times faster. esbuild has escaped all but regular expressions and comments.
const escapeUnit = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
writeFileSync(
  "dist/cli.js",
  readFileSync("dist/cli.js", "utf8").replace(/[\u0080-\uffff]/g, escapeUnit),
);
chmodSync("dist/sandbox.js", 0o755);
writeFileSync("dist/package.json", '{ "type": "commonjs" }\n');

// The bundled libraries' licences ship with them.
const libraries = new Set(
  Object.keys(metafile.inputs).flatMap(
    (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
  ),
);
const notices = [...libraries].sort().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  return `${name} ${version} (${license})\n\n${file ? readFileSync(`${folder}/${file}`, "utf8") : ""}`;
});
writeFileSync("dist/THIRD-PARTY.txt", notices.join(`\n${"-".repeat(80)}\n`));
