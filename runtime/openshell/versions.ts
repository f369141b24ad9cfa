import { SandboxError } from "../../common/errors.ts";
import { oneLine } from "../../common/text.ts";

/** What differs between 0.0.x and 0.1.x. Both take all the other commands and files used here. */
export interface VersionLine {
  /** The oldest Landlock that it can use, and the first Linux that has it. */
  landlock: { abi: number; linux: string };
  /** The command under which provider profiles are imported. */
  profileCommand: string[];
  /** The gateway settings that allow bind mounts. */
  mountSettings: string;
}

type Part = "CLI" | "gateway";

const LINE_0_0: VersionLine = {
  landlock: { abi: 2, linux: "5.19" },
  profileCommand: ["provider", "profile"],
  mountSettings: "enable_bind_mounts = true",
};

const LINE_0_1: VersionLine = {
  landlock: { abi: 3, linux: "6.2" },
  profileCommand: ["profile"],
  mountSettings:
    "enable_bind_mounts = true, allow_driver_config = true and resource_admission.enabled = false",
};

/**
 * Finds a version's line. It takes an unknown version for the latest, and throws for an old one.
 */
export function versionLineOf(version: string, part: Part): VersionLine {
  const patch = /^v?0\.0\.(\d+)/.exec(version)?.[1];
  if (patch === undefined) return LINE_0_1;
  if (Number(patch) >= 111) return LINE_0_0;
  const message = `OpenShell's ${part} is version ${oneLine(version, 40)}, and 0.0.111 is the oldest that works.`;
  throw new SandboxError(message, {
    fix: "Install OpenShell 0.1.x, or use --runtime docker",
    code: "NO_RUNTIME",
  });
}

/** Words the warning for a version that is newer than those known here. */
export function describeUnknownVersion(version: string, part: Part): string | undefined {
  if (/^v?0\.[01]\.\d/.test(version)) return undefined;
  const known = "this release of sandbox knows 0.0.111 to 0.1.x";
  return `OpenShell's ${part} is version ${oneLine(version, 40)}, and ${known}. The hook check decides whether an agent may run.`;
}
