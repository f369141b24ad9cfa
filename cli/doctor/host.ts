import { existsSync, rmSync, statfsSync, statSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { writeAtomically } from "../../common/files.ts";
import { formatSize } from "../../common/size.ts";
import { shellQuote } from "../../common/text.ts";
import { isVersionBefore } from "../../harnesses/shared/versions.ts";
import { type Engine, engineVersion } from "../../runtime/docker/engine.ts";
import { type Diagnosis, diagnoseError } from "./diagnosis.ts";

/** Docker 20.10. Older engines were never run. */
const OLDEST_API = "1.41";

export async function checkEngine(engine: Engine): Promise<Diagnosis> {
  const { Version, ApiVersion, Arch } = await engineVersion(engine);
  const detail = `version ${Version} (API ${ApiVersion}, ${Arch}) at ${engine.host}`;
  if (!isVersionBefore(ApiVersion, OLDEST_API)) return { id: "engine", status: "ok", detail };
  return { id: "engine", status: "fail", detail, fix: "Upgrade to Docker 20.10 or later." };
}

/** Checks who can write the state folder, since they can forge evidence. */
export function checkPermissions(stateDir: string): Diagnosis {
  const id = "permissions";
  try {
    const probe = join(stateDir, `doctor-${process.pid}`);
    writeAtomically(probe, "");
    rmSync(probe);
  } catch (error) {
    return diagnoseError(
      id,
      error,
      `Make ${stateDir} writable, or set SANDBOX_HOME to a folder that is.`,
    );
  }
  const isWorldWritable = (statSync(stateDir).mode & 0o002) !== 0;
  if (!isWorldWritable) return { id, status: "ok", detail: `${stateDir} is writable` };
  const fix = `chmod o-w ${shellQuote(stateDir)}`;
  return { id, status: "warn", detail: `any user can write ${stateDir}`, fix };
}

const GIGABYTE = 1e9;

/**
 * Checks the fullest of the disks that hold the state folder and, for a local engine, the images.
 */
export async function checkDisk(
  stateDir: string,
  engine: Engine | undefined,
): Promise<Diagnosis[]> {
  const info = engine?.host.startsWith("unix://") ? await engine.api.info() : {};
  const imageDir = z.object({ DockerRootDir: z.string().optional() }).parse(info).DockerRootDir;
  const disks = [stateDir, imageDir].flatMap((folder) => {
    if (!folder || !existsSync(folder)) return [];
    const { bavail, bsize } = statfsSync(folder);
    return { folder, freeBytes: bavail * bsize };
  });
  const [fullest] = disks.sort((a, b) => a.freeBytes - b.freeBytes);
  return fullest ? [judgeDisk(fullest.folder, fullest.freeBytes)] : [];
}

/** Judges free space. An image needs up to 1 GB, and as much again while it is built. */
export function judgeDisk(folder: string, freeBytes: number): Diagnosis {
  const detail = `${formatSize(freeBytes)} free at ${folder}`;
  if (freeBytes >= 3 * GIGABYTE) return { id: "disk", status: "ok", detail };
  const status = freeBytes < GIGABYTE / 2 ? "fail" : "warn";
  return {
    id: "disk",
    status,
    detail,
    fix: "Free some space, for instance with: sandbox image prune",
  };
}
