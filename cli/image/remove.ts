import { EXIT } from "../../common/errors.ts";
import { type BuiltImage, removeImage } from "../../images/store.ts";
import type { ImageBuilder } from "../../sandbox/images/builder.ts";
import { dropEvidence } from "../../verify/evidence.ts";
import { notify, print, printJson } from "../output.ts";

/** Removes images with their evidence, and prints which went. With `strict`, one that is in use is a failure. */
export async function removeImages(
  { engine, context }: ImageBuilder,
  images: BuiltImage[],
  {
    json = false,
    dryRun = false,
    strict = false,
  }: { json?: boolean; dryRun?: boolean; strict?: boolean },
): Promise<void> {
  const removed: string[] = [];
  const childrenFirst = ["agent", "install", "base"].flatMap((role) =>
    images.filter((image) => image.role === role),
  );
  for (const image of childrenFirst) {
    if (dryRun || (await removeImage(engine, image))) {
      removed.push(image.reference);
      if (!dryRun) dropEvidence(context.paths.state, image.id);
    } else {
      notify(`Kept ${image.reference}: a container or another image needs it.`);
      if (strict) process.exitCode = EXIT.failed;
    }
  }
  const verb = dryRun ? "Would remove" : "Removed";
  if (json) printJson({ removed });
  else print(removed.map((reference) => `${verb} ${reference}`).join("\n") || "Nothing to remove.");
}
