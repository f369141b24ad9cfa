import { createHash } from "node:crypto";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { readTextIfPresent, writeAtomically } from "../common/files.ts";
import type { Target } from "../harnesses/types.ts";
import type { RuntimeName } from "../runtime/types.ts";
import { stampOf } from "./stamp.ts";
import type { Outcome } from "./types.ts";

/** Of the file's format. Evidence in any other is checked again. */
const FORMAT = 2;

/** What a piece of evidence is about. A `Subject` will do. */
export interface EvidenceKey {
  imageId: string;
  target: Target;
  runtime: { name: RuntimeName };
}

const evidenceSchema = z.object({
  version: z.literal(FORMAT),
  digest: z.string(),
  outcome: z.unknown(),
});

/** The stored outcome. Missing, stale, damaged or edited evidence is no evidence. */
export function loadEvidence(stateDir: string, key: EvidenceKey): Outcome | undefined {
  try {
    const { digest, outcome } = evidenceSchema.parse(
      JSON.parse(readTextIfPresent(fileOf(stateDir, key)) ?? ""),
    );
    // The digest shows that this program wrote it, so it needs no second reading.
    return digest === digestOf(key, outcome) ? (outcome as Outcome) : undefined;
  } catch {
    return undefined;
  }
}

export function saveEvidence(stateDir: string, key: EvidenceKey, outcome: Outcome): void {
  const evidence = {
    version: FORMAT,
    subject: nameOf(key),
    time: new Date(),
    digest: digestOf(key, outcome),
    outcome,
  };
  writeAtomically(fileOf(stateDir, key), `${JSON.stringify(evidence, null, 2)}\n`);
}

/** Forgets all evidence about an image. */
export function dropEvidence(stateDir: string, imageId: string): void {
  const folder = join(stateDir, "evidence");
  try {
    for (const name of readdirSync(folder))
      if (name.startsWith(hexOf(imageId))) rmSync(join(folder, name));
  } catch {
    // There is none.
  }
}

/** Binds an outcome to its image, agent and runtime, and to the checks as they are now. */
function digestOf(key: EvidenceKey, outcome: unknown): string {
  const bound = JSON.stringify([nameOf(key), stampOf(key.target.harness), outcome]);
  return createHash("sha256").update(bound).digest("hex");
}

function fileOf(stateDir: string, key: EvidenceKey): string {
  return join(stateDir, "evidence", `${nameOf(key)}.json`);
}

function nameOf({ imageId, target, runtime }: EvidenceKey): string {
  return `${hexOf(imageId)}.${target.harness.name}@${target.version}.${runtime.name}`;
}

function hexOf(imageId: string): string {
  return imageId.replace(/^.*sha256:/, "");
}
