import * as z from "zod";
import { SandboxError } from "../common/errors.ts";
import type { Architecture } from "../harnesses/shared/recipe.ts";
import { type Engine, engineVersion, statusOf } from "../runtime/docker/engine.ts";

/** An image in the engine. */
export interface Image {
  /** The tag, or whatever else it was asked for by. */
  reference: string;
  id: string;
  sizeBytes: number;
  /** `sizeBytes` counts only its compressed layers. */
  isPacked?: boolean;
}

/**
 * An image that this tool built, as its labels describe it. Labels say what it is for, never that
 * it is verified.
 */
export interface BuiltImage extends Image {
  /** Only those that this tool gave it. */
  tags: string[];
  /** Only an `agent` image runs; the others are what it is built on. */
  role: "base" | "install" | "agent";
  harness?: string;
  version?: string;
}

const imageSchema = z.object({
  Id: z.string(),
  Size: z.number(),
  Descriptor: z.unknown().optional(),
});
const listSchema = z.array(
  imageSchema.extend({
    RepoTags: z.array(z.string()).nullish(),
    Labels: z.record(z.string(), z.string()),
  }),
);

export async function inspectImage({ api }: Engine, reference: string): Promise<Image | undefined> {
  // A reference with an empty or dotted part is not sent. The engine would redirect it, and
  // dockerode would take the target for a host's name.
  if (!reference.split("/").every((part) => /^[\w[]/.test(part))) return undefined;
  try {
    const { Id, Size, Descriptor } = imageSchema.parse(
      await api.getImage(encodeURIComponent(reference)).inspect(),
    );
    return { reference, id: Id, sizeBytes: Size, isPacked: Boolean(Descriptor) };
  } catch (error) {
    if (statusOf(error) === 404 || statusOf(error) === 400) return undefined;
    throw error;
  }
}

/**
 * The image with the size that a listing shows. With the containerd store, that differs, and takes
 * longer to ask for.
 */
export async function withDiskSize({ api }: Engine, image: Image): Promise<Image> {
  if (!image.isPacked) return image;
  const listing = await api.listImages({ filters: { reference: [image.reference] } });
  const listed = z
    .array(imageSchema)
    .parse(listing)
    .find(({ Id }) => Id === image.id);
  if (!listed) return image;
  return { ...image, sizeBytes: listed.Size, isPacked: false };
}

/**
 * Lists the images that this tool built, newest first. An image that someone extended and tagged
 * inherits our labels, but is theirs and is left out.
 */
export async function listImages({ api }: Engine): Promise<BuiltImage[]> {
  return listSchema
    .parse(await api.listImages({ filters: { label: ["sandbox.built"] } }))
    .flatMap((image) => {
      const allTags = (image.RepoTags ?? []).filter((tag) => !tag.startsWith("<none>"));
      // Podman puts a registry's name before each tag.
      const tags = allTags.flatMap(
        (tag) => /^(?:localhost\/|docker\.io\/)?(sandbox\/.+-[\da-f]{12})$/.exec(tag)?.[1] ?? [],
      );
      if (tags.length === 0 && allTags.length > 0) return [];
      const { "sandbox.harness": harness, "sandbox.version": version } = image.Labels;
      return {
        reference: tags[0] ?? image.Id,
        id: image.Id,
        sizeBytes: image.Size,
        tags,
        role: roleOf(harness, tags),
        harness,
        version,
      };
    });
}

function roleOf(harness: string | undefined, tags: string[]): BuiltImage["role"] {
  if (!harness) return "base";
  if (tags[0]?.startsWith("sandbox/install:")) return "install";
  return "agent";
}

export async function tagImage({ api }: Engine, source: string, target: string): Promise<void> {
  const colon = target.lastIndexOf(":");
  await api.getImage(source).tag({ repo: target.slice(0, colon), tag: target.slice(colon + 1) });
}

/**
 * Removes our tags, and with the last of them the image. False when a container or another image
 * needs it.
 */
export async function removeImage({ api }: Engine, image: BuiltImage): Promise<boolean> {
  try {
    for (const reference of image.tags.length > 0 ? image.tags : [image.id])
      await api.getImage(reference).remove();
    return true;
  } catch (error) {
    if (statusOf(error) === 404) return true;
    if (statusOf(error) === 409) return false;
    throw error;
  }
}

const ARCHITECTURES: Readonly<Record<string, Architecture>> = { amd64: "x64", arm64: "arm64" };

/** The engine's processor, which is not the host's when the engine is remote. */
export async function architectureOf(engine: Engine): Promise<Architecture> {
  // Asking costs the engine three processes, so a local Linux engine is not asked.
  const local = process.platform === "linux" && engine.host.startsWith("unix://");
  const name = local ? process.arch.replace("x64", "amd64") : (await engineVersion(engine)).Arch;
  const architecture = ARCHITECTURES[name];
  if (!architecture)
    throw new SandboxError(
      `Images are built for x64 and arm64 only, and this engine runs on ${name}.`,
    );
  return architecture;
}
