// An engine on another machine cannot mount this one's folders.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { oneLine } from "../../common/text.ts";
import type { BoxProcess, ExecSpec, Mount } from "../types.ts";
import type { Engine } from "./engine.ts";

type Bind = Extract<Mount, { type: "bind" }>;

export function isRemote({ host }: Pick<Engine, "host">): boolean {
  return !/^unix:\/\/|^(tcp:\/\/)?(localhost|127\.0\.0\.1|\[::1\])(:|$)/.test(host);
}

/** A writable folder, such as the agent's home, becomes a volume. A read-only one is copied in. */
export function withoutBinds(mounts: readonly Mount[]): { mounts: Mount[]; copies: Bind[] } {
  const copies = mounts.filter((mount): mount is Bind => mount.type === "bind" && mount.readOnly);
  const kept = mounts.flatMap((mount): Mount[] => {
    if (mount.type === "volume") return [mount];
    if (mount.readOnly) return [];
    const hash = createHash("sha256").update(mount.source).digest("hex").slice(0, 16);
    return [
      { type: "volume", name: `sandbox-home-${hash}`, anchor: mount.source, target: mount.target },
    ];
  });
  return { mounts: kept, copies };
}

/** Copies our own small files in. `execAsRoot` makes them read-only to the agent. */
export async function copyIn(
  copies: readonly Bind[],
  execAsRoot: (spec: ExecSpec) => Promise<BoxProcess>,
): Promise<void> {
  if (copies.length === 0) return;
  const { pack } = await import("tar-stream");
  const archive = pack();
  const add = (source: string, target: string): void => {
    if (!statSync(source).isDirectory())
      archive.entry({ name: target, mode: 0o644 }, readFileSync(source));
    else for (const name of readdirSync(source)) add(join(source, name), join(target, name));
  };
  for (const { source, target } of copies) add(source, target.slice(1));
  archive.finalize();
  const tar = await execAsRoot({ argv: ["tar", "-xf", "-", "--no-same-owner"], env: {}, cwd: "/" });
  archive.pipe(tar.stdin);
  const complaint = (await Promise.all([text(tar.stdout), text(tar.stderr)])).join("");
  if ((await tar.exited) !== 0)
    throw new Error(`files could not be copied in: ${oneLine(complaint)}`);
}
