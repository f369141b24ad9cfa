import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { removeFolder } from "../state/folders.ts";
import { realPath } from "./paths.ts";

/** Gives `work` a private folder, and removes it afterwards. */
export async function inTemporaryFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = realPath(mkdtempSync(join(tmpdir(), "sandbox-")));
  try {
    return await work(folder);
  } finally {
    removeFolder(folder);
  }
}
