export type Architecture = "x64" | "arm64";

/** The language runtimes that Debian lacks. Each has a lock in `images/runtimes/locks/`. */
export const RUNTIMES = ["node22", "node24", "python312"] as const;
export type LanguageRuntime = (typeof RUNTIMES)[number];

export interface Recipe {
  /**
   * Holds the `Dockerfile` template, `rootfs/` (the last layer), and `install/` (what the template
   * copies).
   * A file of `install/` with "lock" in its name is for the pin, and is left out for any other
   * version.
   */
  folder: string;
  /** The package whose versions and tags are the agent's. */
  npmPackage?: string;
  /** Added to the template's `{{base}}` at `/opt/runtime`, which is not on PATH. */
  runtime?: LanguageRuntime;
  downloads?(version: string, architecture: Architecture): Download[];
  /** Files of the last layer that depend on the version, by their path in the image. */
  files?(version: string): Record<string, string>;
}

/** A file that the host fetches and checks. The template finds it at `downloads/<file>`. */
export interface Download {
  file: string;
  /** A vendor's archive has a `url`. Where none is known, the user supplies it. */
  source: { npm: string } | { url: string | undefined };
  /**
   * `sha256-` or `sha512-`, then the digest in base64 or hex. Where none is committed, an npm
   * package is checked against the registry's, and an archive against the user's.
   */
  integrity?: string;
}

/** One of a recipe's `files`, in JSON. */
export function jsonFile(path: string, content: object): Record<string, string> {
  return { [path]: `${JSON.stringify(content, null, 2)}\n` };
}
