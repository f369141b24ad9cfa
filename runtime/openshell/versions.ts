import * as z from "zod";
import { SandboxError } from "../../common/errors.ts";
import { oneLine } from "../../common/text.ts";

/** What differs between the lines of OpenShell. Both take all the other commands and files that are used here. */
export interface VersionLine {
  /** The oldest Linux whose Landlock it can use. */
  kernel: string;
  /** The command that `import` and `export` of provider profiles are under. */
  profile: string[];
  /** The gateway settings that allow bind mounts. */
  mountSettings: string;
}

const EARLY: VersionLine = {
  kernel: "5.19",
  profile: ["provider", "profile"],
  mountSettings: "enable_bind_mounts = true",
};

const CURRENT: VersionLine = {
  kernel: "6.2",
  profile: ["profile"],
  mountSettings:
    "enable_bind_mounts = true, allow_driver_config = true and resource_admission.enabled = false",
};

const sandboxes = z.array(z.object({ name: z.string() }));

/** `sandbox list`: an array before 0.1, and a page from then on. */
export const sandboxListSchema = z.union([
  sandboxes,
  z.object({ sandboxes }).transform((page) => page.sandboxes),
]);

/** The dialect of a version. `part` is whose version it is, for the error. */
export function versionLineOf(version: string, part: "CLI" | "gateway"): VersionLine {
  const [, minor, patch] = /^v?0\.(\d+)\.(\d+)/.exec(version) ?? [];
  if (minor === "1") return CURRENT;
  if (minor === "0" && Number(patch) >= 111) return EARLY;
  throw new SandboxError(
    `OpenShell's ${part} is version ${oneLine(version, 40)}; 0.0.111 to 0.1.x are supported.`,
    {
      fix: "Install OpenShell 0.1.x, update sandbox, or use --runtime docker",
      code: "NO_RUNTIME",
    },
  );
}
