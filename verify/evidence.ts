import { createHash } from "node:crypto";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { readTextIfPresent, writeAtomically } from "../common/files.ts";
import type { StateFolder } from "../common/state-folder.ts";
import type { Target } from "../harnesses/types.ts";
import type { RuntimeName } from "../runtime/types.ts";
import { codeVersion } from "./code-version.ts";
import type { Outcome } from "./types.ts";

/** Of the file's format. Evidence in any other is checked again. */
const FORMAT = 2;

/** What a piece of evidence is about. A `ImageUnderTest` will do. */
export interface EvidenceKey {
  imageId: string;
  target: Target;
  backend: { name: RuntimeName; identity: string };
}

const evidenceSchema = z.object({
  version: z.literal(FORMAT),
  digest: z.string(),
  outcome: z.unknown(),
});

/** The stored outcome. Missing, stale, damaged or edited evidence is no evidence. */
export function loadEvidence(state: StateFolder, key: EvidenceKey): Outcome | undefined {
  try {
    const { digest, outcome } = evidenceSchema.parse(
      JSON.parse(readTextIfPresent(fileOf(state, key)) ?? ""),
    );
    // The digest shows that this program wrote it, so it needs no second reading.
    return digest === digestOf(key, outcome) ? (outcome as Outcome) : undefined;
  } catch {
    return undefined;
  }
}

export function saveEvidence(state: StateFolder, key: EvidenceKey, outcome: Outcome): void {
  const evidence = {
    version: FORMAT,
    subject: nameOf(key),
    time: new Date(),
    digest: digestOf(key, outcome),
    outcome,
  };
  writeAtomically(fileOf(state, key), `${JSON.stringify(evidence, null, 2)}\n`);
}

/** Forgets all evidence about an image. */
export function dropEvidence(state: StateFolder, imageId: string): void {
  const folder = state.evidence;
  try {
    for (const name of readdirSync(folder))
      if (name.startsWith(hexOf(imageId))) rmSync(join(folder, name));
  } catch {
    // There is none.
  }
}

/** Binds an outcome to its image, agent and backend, and to the checks as they are now. */
function digestOf(key: EvidenceKey, outcome: unknown): string {
  const bound = JSON.stringify([nameOf(key), codeVersion(key.target.harness), outcome]);
  return createHash("sha256").update(bound).digest("hex");
}

function fileOf(state: StateFolder, key: EvidenceKey): string {
  return join(state.evidence, `${nameOf(key)}.json`);
}

function nameOf({ imageId, target, backend }: EvidenceKey): string {
  const place = createHash("sha256").update(backend.identity).digest("hex").slice(0, 12);
  return `${hexOf(imageId)}.${target.harness.name}@${target.version}.${backend.name}-${place}`;
}

function hexOf(imageId: string): string {
  return imageId.replace(/^.*sha256:/, "");
}
