import { createHash } from "node:crypto";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { readState, writeAtomically } from "../common/files.ts";
import type { StateFolder } from "../common/state-folder.ts";
import type { Target } from "../harnesses/types.ts";
import type { Backend } from "../session/backend.ts";
import { codeVersion } from "./code-version.ts";
import { isRequiredCheck } from "./outcome.ts";
import { CHECK_IDS, type CheckId, type CheckResult, type Outcome } from "./types.ts";

/** What a piece of evidence is about. An `ImageUnderTest` will do. */
export interface EvidenceKey {
  imageId: string;
  target: Target;
  backend: Pick<Backend, "name" | "identity">;
}

/** The version of the file format. Evidence in any other is checked again. */
const FORMAT = 2;

const fileSchema = z.object({
  version: z.literal(FORMAT),
  time: z.string(),
  digest: z.string(),
  // The digest shows that this program wrote the outcome, so its fields need no second reading.
  outcome: z.custom<Outcome>(),
});

/**
 * The stored outcome, with every breach that was ever seen under this key and this code. An
 * outcome that is missing, stale, damaged or edited counts as none.
 */
export function loadEvidence(state: StateFolder, key: EvidenceKey): Outcome | undefined {
  const files = new EvidenceFiles(state, key);
  return files.withBreaches(files.readLatest());
}

/** Stores a check's outcome, and returns the one that now stands. */
export function saveEvidence(state: StateFolder, key: EvidenceKey, outcome: Outcome): Outcome {
  const files = new EvidenceFiles(state, key);
  files.writeBreaches(outcome);
  const previous = files.readLatest();
  if (previous?.status === "failed" && !overturns(outcome, previous)) {
    return files.withBreaches(previous) ?? previous;
  }
  files.writeLatest(outcome);
  return files.withBreaches(outcome) ?? outcome;
}

/** The same for an outcome that must not count as evidence in the image's favour. */
export function saveFailuresOnly(state: StateFolder, key: EvidenceKey, outcome: Outcome): Outcome {
  if (outcome.status === "failed") return saveEvidence(state, key, outcome);
  const files = new EvidenceFiles(state, key);
  files.writeBreaches(outcome);
  return files.withBreaches(outcome) ?? outcome;
}

/** Forgets all evidence about an image. */
export function dropEvidence(state: StateFolder, imageId: string): void {
  if (!existsSync(state.evidence)) return;
  for (const name of readdirSync(state.evidence)) {
    if (name.startsWith(withoutAlgorithm(imageId))) {
      rmSync(join(state.evidence, name), { force: true });
    }
  }
}

/** Whether a later outcome replaces a failure: it must be conclusive, and try all that failed. */
function overturns(later: Outcome, failure: Outcome): boolean {
  if (later.status !== "verified") return later.status === "failed";
  const tried = new Set(later.checks.map(({ id }) => id));
  return failure.checks.every(({ id, status }) => status !== "fail" || tried.has(id));
}

/**
 * The files about one key: the latest outcome, and one for each check that has seen a breach. No
 * check removes a breach's file, so checks that run at once need no lock to keep it.
 */
class EvidenceFiles {
  readonly #folder: string;
  readonly #target: Target;
  readonly #name: string;
  readonly #codeVersion: string;

  constructor(state: StateFolder, { imageId, target, backend }: EvidenceKey) {
    const agent = `${target.harness.name}@${target.version}`;
    const place = `${backend.name}-${sha256(backend.identity).slice(0, 12)}`;
    this.#folder = state.evidence;
    this.#target = target;
    this.#name = `${withoutAlgorithm(imageId)}.${agent}.${place}`;
    this.#codeVersion = codeVersion(target.harness);
  }

  readLatest(): Outcome | undefined {
    return this.#read(this.#latestFile)?.outcome;
  }

  writeLatest(outcome: Outcome): void {
    this.#write(this.#latestFile, outcome);
  }

  writeBreaches(outcome: Outcome): void {
    for (const check of outcome.checks.filter(({ breach }) => breach)) {
      this.#write(this.#breachFile(check.id), { ...outcome, checks: [check] });
    }
  }

  /** Puts each recorded breach that `outcome` does not show in the place of that check's result. */
  withBreaches(outcome: Outcome | undefined): Outcome | undefined {
    const checks = new Map(outcome?.checks.map((check) => [check.id, check]));
    const earlier = CHECK_IDS.filter((id) => !checks.get(id)?.breach).flatMap(
      (id) => this.#readBreach(id) ?? [],
    );
    if (earlier.length === 0) return outcome;

    for (const check of earlier) checks.set(check.id, check);
    const merged = CHECK_IDS.flatMap((id) => checks.get(id) ?? []);
    const fatal = earlier.find(({ id }) => isRequiredCheck(this.#target.harness, id));
    if (fatal) {
      const reason = `${fatal.id}: ${fatal.detail}`;
      return { status: "failed", reason, tier: null, checks: merged };
    }
    if (!outcome) return undefined;
    const lostTier = outcome.tier === "managed" && earlier.some(({ id }) => id === "tamper");
    return { ...outcome, tier: lostTier ? "user" : outcome.tier, checks: merged };
  }

  /** A damaged record still counts: the file's name is enough. */
  #readBreach(id: CheckId): CheckResult | undefined {
    const file = this.#breachFile(id);
    if (!existsSync(file)) return undefined;
    const record = this.#read(file);
    const check = record?.outcome.checks[0];
    const what = check ? `${check.detail}, in the check of ${record.time}` : "it failed earlier";
    const detail = `${what}. A later pass does not clear that: mend the image, or delete ${file}`;
    return { ...check, id, status: "fail", breach: true, detail };
  }

  get #latestFile(): string {
    return join(this.#folder, `${this.#name}.json`);
  }

  /** The name holds the code's version, so that another release neither reads nor replaces it. */
  #breachFile(id: CheckId): string {
    return join(this.#folder, `${this.#name}.${this.#codeVersion}.${id}.breach`);
  }

  #read(file: string): z.infer<typeof fileSchema> | undefined {
    const record = readState(file, fileSchema);
    return record?.digest === this.#digest(record?.outcome) ? record : undefined;
  }

  #write(file: string, outcome: Outcome): void {
    const digest = this.#digest(outcome);
    const record = { version: FORMAT, subject: this.#name, time: new Date(), digest, outcome };
    writeAtomically(file, `${JSON.stringify(record, null, 2)}\n`);
  }

  /** Binds an outcome to its image, agent and backend, and to the code as it is now. */
  #digest(outcome: Outcome | undefined): string {
    return sha256(JSON.stringify([this.#name, this.#codeVersion, outcome]));
  }
}

function sha256(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}

function withoutAlgorithm(imageId: string): string {
  return imageId.replace(/^.*sha256:/, "");
}
