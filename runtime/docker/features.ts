import { realpathSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { promisify } from "node:util";
import * as z from "zod";
import type { Engine } from "./engine.ts";

/** How an engine differs from a plain Docker that runs as root. */
export interface EngineFeatures {
  /** Inside, the user who runs the engine is uid 0. */
  rootless: boolean;
  podman: boolean;
  /** The limits that it has a cgroup controller for. */
  limits: { cpus: boolean; memory: boolean; swap: boolean; pids: boolean };
  /** Unset: not known. */
  processors?: number;
}

export const ROOTFUL_DOCKER: EngineFeatures = {
  rootless: false,
  podman: false,
  limits: { cpus: true, memory: true, swap: true, pids: true },
};

const NO_LIMITS = { cpus: false, memory: false, swap: false, pids: false };

const assumedTrue = z.boolean().default(true);
const infoSchema = z.object({
  SecurityOptions: z.array(z.string()).nullish(),
  CgroupDriver: z.string().optional(),
  CgroupVersion: z.string().optional(),
  CpuCfsQuota: assumedTrue,
  MemoryLimit: assumedTrue,
  SwapLimit: assumedTrue,
  PidsLimit: assumedTrue,
  BuildahVersion: z.string().optional(),
  NCPU: z.number().optional(),
});

export async function askEngineFeatures(engine: Engine): Promise<EngineFeatures> {
  const info = infoSchema.parse(await engine.api.info());
  const podman = info.BuildahVersion !== undefined;
  const rootless = info.SecurityOptions?.includes("name=rootless") ?? false;
  const features = { rootless, podman, processors: info.NCPU };
  if (podman && info.CgroupVersion === "2") {
    return { ...features, limits: await askPodmanLimits(engine) };
  }
  const isRootlessOnV1 = rootless && info.CgroupVersion === "1";
  if (info.CgroupDriver === "none" || isRootlessOnV1) return { ...features, limits: NO_LIMITS };
  const { CpuCfsQuota: cpus, MemoryLimit: memory, SwapLimit: swap, PidsLimit: pids } = info;
  return { ...features, limits: { cpus, memory, swap, pids } };
}

/**
 * Whether the engine's socket is in a folder that only root can write, and is not Podman's. That
 * saves asking for its features, which costs 30 ms or more.
 */
export function looksLikeRootfulDocker({ host }: Engine): boolean {
  if (process.platform !== "linux" || !host.startsWith("unix://")) return false;
  const socket = realpathSync(host.slice("unix://".length));
  const { uid, mode } = statSync(dirname(socket));
  return uid === 0 && (mode & 0o022) === 0 && !socket.includes("podman");
}

const podmanSchema = z.object({
  host: z.object({ cgroupControllers: z.array(z.string()).nullable() }),
});

/**
 * Asks Podman's own API which limits it can enforce. Its answer for Docker clients looks for the
 * files of cgroup v1, and ignores what is delegated to the user.
 */
async function askPodmanLimits({ api }: Engine): Promise<EngineFeatures["limits"]> {
  const request = { path: "/v4.0.0/libpod/info", method: "GET", statusCodes: { 200: true } };
  const { host } = podmanSchema.parse(await promisify(api.modem.dial).call(api.modem, request));
  const has = (controller: string): boolean =>
    host.cgroupControllers?.includes(controller) ?? false;
  // Podman drops the limit on swap by itself if the kernel has none.
  return { cpus: has("cpu"), memory: has("memory"), swap: has("memory"), pids: has("pids") };
}
