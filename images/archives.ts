import * as z from "zod";
import { SandboxError } from "../common/errors.ts";
import type { Architecture, Download } from "../harnesses/shared/recipe.ts";
import type { Target } from "../harnesses/types.ts";

const hex = (length: number): z.ZodString =>
  z.string().regex(new RegExp(`^[\\da-f]{${length}}$`, "i"), `not ${length} hexadecimal digits`);

/** `image.archives`: the user's address and digest for a vendor's archive, by `name` (the pin) or `name@version`. */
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

/** What the target's recipe downloads, with the user's address and digest in the place of an archive's own. */
export function downloadsOf(
  { harness, version }: Target,
  architecture: Architecture,
  archives: Archives = {},
): Download[] {
  const keys = [`${harness.name}@${version}`, ...(version === harness.pin ? [harness.name] : [])];
  const { url, sha256, sha512 } =
    Object.entries(archives).find(([key]) => keys.includes(key.toLowerCase()))?.[1] ?? {};
  const digest = sha512 ? `sha512-${sha512}` : sha256 && `sha256-${sha256}`;
  return (harness.recipe.downloads?.(version, architecture) ?? []).map((download) =>
    "url" in download.source
      ? {
          ...download,
          source: { url: url ?? download.source.url },
          integrity: digest?.toLowerCase() ?? download.integrity,
        }
      : download,
  );
}

/** Why these downloads cannot be made, when an archive has no digest or no address. */
export function archiveProblem(
  { harness, version }: Target,
  downloads: Download[],
): SandboxError | undefined {
  const archives = downloads.flatMap(({ source, integrity }) =>
    "url" in source ? { ...source, integrity } : [],
  );
  const missing = [
    ...(archives.some(({ url }) => !url) ? [["address", "url"]] : []),
    ...(archives.some(({ integrity }) => !integrity) ? [["digest", "sha256"]] : []),
  ];
  if (missing.length === 0) return undefined;
  const key = version === harness.pin ? harness.name : `${harness.name}@${version}`;
  return new SandboxError(
    `No ${missing.map(([what]) => what).join(" or ")} is known for the archive of ${harness.title} ${version}, so nothing was downloaded.`,
    {
      fix: `Add the vendor's to config.yaml: image: { archives: { ${key}: { ${missing.map(([, name]) => `${name}: ...`).join(", ")} } } }`,
    },
  );
}
