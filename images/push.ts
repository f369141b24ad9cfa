import { SandboxError, usageError } from "../common/errors.ts";
import type { Env } from "../common/paths.ts";
import { oneLine } from "../common/text.ts";
import type { Engine } from "../runtime/docker/engine.ts";
import { followLog } from "./engine-log.ts";
import { registryLogin, registryOf } from "./registry-login.ts";
import { inspectImage, tagImage } from "./store.ts";

export interface Destination {
  registry: string;
  /** With the registry before it. */
  repository: string;
  tag?: string;
}

const REFERENCE =
  /^(?=.{1,400}$)([a-zA-Z\d.-]+(?::\d+)?(?:\/[a-z\d][a-z\d._-]*)+)(?::(\w[\w.-]{0,127}))?$/;

/**
 * Reads `REGISTRY/NAME[:TAG]`. No registry is assumed, so that no agent is published by accident.
 */
export function parseDestination(text: string): Destination {
  const [, repository = "", tag] = REFERENCE.exec(text) ?? [];
  const registry = registryOf(repository);
  if (registry) return { registry, repository, tag };
  throw usageError(
    `"${oneLine(text)}" is not a place to push to.`,
    "Write REGISTRY/NAME[:TAG] in lower case, such as registry.example.com/team/codex",
  );
}

/** Pushes one image ID, and returns its reference by digest. It leaves no new tag in the engine. */
export async function pushImage(
  { engine, env }: { engine: Engine; env: Env },
  imageId: string,
  { registry, repository, tag }: Required<Destination>,
  detail: (text: string) => void,
): Promise<string> {
  const reference = `${repository}:${tag}`;
  const authconfig = await registryLogin(env, registry);
  const wasTagged = (await inspectImage(engine, reference))?.id === imageId;
  await tagImage(engine, imageId, reference);
  try {
    let digest: string | undefined;
    const log = engine.api.getImage(repository).push({ tag, authconfig });
    // Only the classic image store reports the digest as data.
    const outcome = await followLog(log, `push ${reference}`, (line) => {
      digest = /digest: (sha256:[\da-f]{64})/.exec(line)?.[1] ?? digest;
      detail(line);
    }).catch((cause: Error) => {
      if (!/denied|unauthorized|auth/i.test(cause.message)) throw cause;
      throw new SandboxError(cause.message, { fix: `docker login ${registry}`, cause });
    });
    digest = outcome.Digest ?? digest;
    if (!digest)
      throw new SandboxError(`The engine pushed ${reference}, but did not report its digest.`);
    return `${repository}@${digest}`;
  } finally {
    if (!wasTagged) await engine.api.getImage(reference).remove({ noprune: true });
  }
}
