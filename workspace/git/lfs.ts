import { namesIn } from "../state/folders.ts";

export const LFS_ID = /^[0-9a-f]{64}$/;

/** Where git-lfs keeps one file's content, below a git folder. */
export function lfsPath(id: string): string {
  return `lfs/objects/${id.slice(0, 2)}/${id.slice(2, 4)}/${id}`;
}

export function listLfsObjects(gitDir: string): string[] {
  const below = (folder: string): string[] => namesIn(folder).map((name) => `${folder}/${name}`);
  return below(`${gitDir}/lfs/objects`)
    .flatMap(below)
    .flatMap(namesIn)
    .filter((name) => LFS_ID.test(name));
}
