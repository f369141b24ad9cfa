import { readFileSync } from "node:fs";
import { asRoot, thisMachine } from "../../runtime/docker/install.ts";

/** Detaches what a stopped engine left mounted. Lazily, because its last processes may still hold files there. */
export async function unmountBelow(folder: string): Promise<void> {
  const targets = readFileSync("/proc/self/mounts", "utf8")
    .split("\n")
    .map((line) => line.split(" ")[1] ?? "")
    .filter((target) => target.startsWith(`${folder}/`));
  for (const target of targets.reverse())
    await asRoot(thisMachine(process.env), ["umount", "--lazy", target]);
}
