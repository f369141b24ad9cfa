import * as z from "zod";
import { SandboxError } from "../common/errors.ts";
import type { Architecture, Download } from "../harnesses/shared/recipe.ts";
import type { Target } from "../harnesses/types.ts";

const hex = (length: number): z.ZodString =>
  z.string().regex(new RegExp(`^[\\da-f]{${length}}$`, "i"), `not ${length} hexadecimal digits`);

/**
 * `image.archives`: the user's address and digest for a vendor's archive, by `name` (the pin) or
 * `name@version`.
 */
export const archivesSchema = z
  .record(
    z.string(),
    z.strictObject({
      url: z
        .url({ protocol: /^(https?|file)$/, error: "not an http, https or file URL" })
        .optional(),
      sha256: hex(64).optional(),
      sha512: hex(128).optional(),
    }),
  )
  .default({});

export type Archives = z.output<typeof archivesSchema>;

/** The downloads of a target's recipe. The user's address and digest replace an archive's own. */
export function downloadsOf(
  target: Target,
  architecture: Architecture,
  archives: Archives = {},
): Download[] {
  const downloads = target.harness.recipe.downloads?.(target.version, architecture) ?? [];
  const override = findOverride(target, archives);
  return downloads.map((download) => {
    if (!("url" in download.source)) return download;
    return {
      ...download,
      source: { url: override.url ?? download.source.url },
      integrity: integrityOf(override) ?? download.integrity,
    };
  });
}

/** The error to give if an archive among these downloads has no address or no digest. */
export function archiveProblem(
  { harness, version }: Target,
  downloads: Download[],
): SandboxError | undefined {
  const missing: { what: string; key: string }[] = [];
  if (downloads.some(({ source }) => "url" in source && !source.url)) {
    missing.push({ what: "address", key: "url" });
  }
  if (downloads.some(({ source, integrity }) => "url" in source && !integrity)) {
    missing.push({ what: "digest", key: "sha256" });
  }
  if (missing.length === 0) return undefined;
  const name = version === harness.pin ? harness.name : `${harness.name}@${version}`;
  const unknown = missing.map(({ what }) => what).join(" or ");
  const settings = missing.map(({ key }) => `${key}: ...`).join(", ");
  return new SandboxError(
    `No ${unknown} is known for the archive of ${harness.title} ${version}, so nothing was downloaded.`,
    { fix: `Add the vendor's to config.yaml: image: { archives: { ${name}: { ${settings} } } }` },
  );
}

function findOverride({ harness, version }: Target, archives: Archives): Archives[string] {
  const keys = [`${harness.name}@${version}`];
  if (version === harness.pin) keys.push(harness.name);
  return Object.entries(archives).find(([key]) => keys.includes(key.toLowerCase()))?.[1] ?? {};
}

function integrityOf({ sha256, sha512 }: Archives[string]): string | undefined {
  if (sha512) return `sha512-${sha512.toLowerCase()}`;
  if (sha256) return `sha256-${sha256.toLowerCase()}`;
  return undefined;
}
