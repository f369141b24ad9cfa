import { createHash } from "node:crypto";
import { existsSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import * as z from "zod";
import { debugLog } from "../../common/debug.ts";
import type { BoxSpec, Mount } from "../types.ts";
import { type Engine, statusOf } from "./engine.ts";
import { OWNER_LABEL, ownerMark, removeContainer } from "./orphans.ts";

const debug = debugLog("engine");

/** Names the folder that a volume belongs to, as `UID@MACHINE:PATH`. */
const ANCHOR_LABEL = "sandbox.anchor";

type Volume = Extract<Mount, { type: "volume" }>;

const listSchema = z.object({
  Volumes: z
    .array(z.object({ Name: z.string(), Labels: z.record(z.string(), z.string()) }))
    .nullable(),
});

/** Makes the volumes that are missing, and gives them to the agent's user. */
export async function prepareVolumes(
  engine: Engine,
  spec: BoxSpec,
  user: BoxSpec["user"],
): Promise<void> {
  const volumes = spec.mounts.filter((mount) => mount.type === "volume");
  const areReady = await Promise.all(volumes.map((volume) => isReady(engine, volume)));
  const fresh = volumes.filter((_, at) => !areReady[at]);
  if (fresh.length === 0) return;
  for (const { name, anchor } of fresh) {
    await engine.api.createVolume({
      Name: name,
      Labels: { [ANCHOR_LABEL]: anchorScope() + anchor },
    });
  }
  // The engine would make the folders above other mounts as root's, and the agent could not write
  // there.
  const folders = fresh.flatMap((volume, at) =>
    spec.mounts
      .filter(({ target }) => target.startsWith(`${volume.target}/`))
      .map(({ target }) => `/volumes/${at}${dirname(target).slice(volume.target.length)}`),
  );
  const script = 'mkdir -p /volumes "$@" && chown -hR "$0" /volumes/*';
  const container = await engine.api.createContainer({
    Image: spec.imageId,
    Entrypoint: ["/bin/sh", "-c", script, `${user.uid}:${user.gid}`],
    Cmd: ["/volumes", ...folders],
    User: "0:0",
    Labels: { [OWNER_LABEL]: ownerMark() },
    HostConfig: {
      NetworkMode: "none",
      CapDrop: ["ALL"],
      CapAdd: ["CHOWN", "DAC_OVERRIDE"],
      UsernsMode: "host",
      SecurityOpt: ["no-new-privileges", "label=disable"],
      Mounts: fresh.map(({ name }, at) => ({
        Type: "volume",
        Source: name,
        Target: `/volumes/${at}`,
      })),
    },
  });
  try {
    await container.start();
    const { StatusCode } = await container.wait();
    if (StatusCode !== 0) throw new Error("a new volume could not be given to the agent's user");
  } finally {
    await removeContainer(container);
  }
  for (const volume of fresh) writeFileSync(readyFile(engine, volume), "");
}

/** Removes this user's volumes whose folder on this machine is gone, and counts them. */
export async function removeOrphanVolumes({ api }: Engine, below = "/"): Promise<number> {
  const { Volumes } = listSchema.parse(
    await api.listVolumes({ filters: { label: [ANCHOR_LABEL] } }),
  );
  const orphans = (Volumes ?? []).filter(({ Labels }) => {
    const anchor = Labels[ANCHOR_LABEL] ?? "";
    return (
      anchor.startsWith(anchorScope() + below) && !existsSync(anchor.slice(anchorScope().length))
    );
  });
  const removals = orphans.map(({ Name }) =>
    api
      .getVolume(Name)
      .remove()
      .then(() => 1, debug.dropped(`remove volume ${Name}`)),
  );
  return (await Promise.all(removals)).filter(Boolean).length;
}

async function isReady(engine: Engine, volume: Volume): Promise<boolean> {
  if (!existsSync(readyFile(engine, volume))) return false;
  try {
    await engine.api.getVolume(volume.name).inspect();
    return true;
  } catch (error) {
    if (statusOf(error) === 404) return false;
    throw error;
  }
}

/** Exists once the volume has its owner on this engine. */
function readyFile({ host }: Engine, { anchor }: Volume): string {
  return join(anchor, `.volume-${createHash("sha256").update(host).digest("hex").slice(0, 8)}`);
}

function anchorScope(): string {
  return `${process.getuid?.()}@${hostname()}:`;
}
