import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { pack } from "tar-stream";
import { type Files, modeOf, sortedFiles } from "./context.ts";

/**
 * A build context whose bytes depend on nothing but its files. `downloads` are read from `folder`.
 */
export function contextStream(files: Files, downloads: string[], folder: string): Readable {
  const tar = pack();
  const fixed = { uid: 0, gid: 0, mtime: new Date(0) };
  const folders = new Set(["."]);
  const addFolder = (name: string): void => {
    if (folders.has(name)) return;
    folders.add(name);
    addFolder(dirname(name));
    tar.entry({ ...fixed, name, type: "directory", mode: 0o755 });
  };
  const fill = async (): Promise<void> => {
    for (const [name, content] of sortedFiles(files)) {
      addFolder(dirname(name));
      tar.entry({ ...fixed, name, mode: modeOf(content) }, content);
    }
    for (const name of downloads) {
      addFolder("downloads");
      const { size } = await stat(join(folder, name));
      const entry = tar.entry({ ...fixed, name: `downloads/${name}`, mode: 0o644, size });
      await pipeline(createReadStream(join(folder, name), { highWaterMark: 2 ** 20 }), entry);
    }
    tar.finalize();
  };
  fill().catch((error: Error) => tar.destroy(error));
  return Readable.from(tar, { objectMode: false });
}
