// The esbuild settings that the bundles and the hash of the check's code have in common.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { BuildOptions, Plugin } from "esbuild";

export const FOR_NODE = {
  bundle: true,
  platform: "node",
  target: "node20.19",
  logLevel: "warning",
} satisfies BuildOptions;

/** Leaves out gRPC, protobuf, ssh2 and tar-fs. dockerode loads them for features we do not use. */
export const trimDockerode: Plugin = {
  name: "trim-dockerode",
  setup(builder) {
    builder.onResolve({ filter: /^(\.\/(session|buildkit|ssh)|tar-fs)$/ }, ({ path, importer }) => {
      if (!/node_modules\/(dockerode|docker-modem)\//.test(importer)) return undefined;
      return { path, namespace: "unused" };
    });
    builder.onLoad({ filter: /./, namespace: "unused" }, () => ({
      contents: "module.exports = {}",
    }));
  },
};

export interface Library {
  name: string;
  version: string;
  license: string;
  folder: string;
}

/** The packages that these files belong to. The paths are relative to `root`. */
export function librariesAmong(root: string, files: Iterable<string>): Library[] {
  const folders = new Set<string>();
  for (const file of files) {
    const match = /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file);
    if (match) folders.add(join(root, match[0]));
  }
  return [...folders].sort().map((folder) => {
    const manifest = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    return { name: manifest.name, version: manifest.version, license: manifest.license, folder };
  });
}
