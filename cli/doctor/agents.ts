import type { Context } from "../../config/context.ts";
import type { Target } from "../../harnesses/types.ts";
import { planBase } from "../../images/plan.ts";
import { inspectImage } from "../../images/store.ts";
import { resolveUpstream } from "../../model-proxy/upstream.ts";
import { chooseRuntime } from "../../sandbox/backends/registry.ts";
import { currentImage, type ImageBuilder } from "../../sandbox/images/builder.ts";
import type { FindEvidence } from "../../sandbox/images/check.ts";
import { specOf } from "../../sandbox/targets.ts";
import { type Diagnosis, diagnoseError } from "./diagnosis.ts";

export async function checkBase({ engine, context }: ImageBuilder): Promise<Diagnosis> {
  const { tag } = planBase(context.config.image);
  if (await inspectImage(engine, tag)) return { id: "base", status: "ok", detail: tag };
  return {
    id: "base",
    status: "warn",
    detail: "the base image is not built",
    fix: "sandbox setup",
  };
}

/**
 * Checks an agent's image and its evidence. One that is missing or unchecked is only a warning:
 * `run` builds and checks it.
 */
export async function checkEvidence(
  builder: ImageBuilder,
  findEvidence: FindEvidence,
  target: Target,
): Promise<Diagnosis> {
  const { context } = builder;
  const spec = specOf(target);
  const id = `image:${spec}`;
  const image = await currentImage(builder, target);
  if (!image)
    return { id, status: "warn", detail: "not built", fix: `sandbox image build ${spec}` };
  if (!target.harness.probes)
    return { id, status: "ok", detail: `${image.reference} has no agent to check` };
  const runtime = chooseRuntime(context);
  const evidence = findEvidence(image.id, target);
  const verify = `sandbox image verify ${spec}`;
  if (!evidence)
    return {
      id,
      status: "warn",
      detail: `${image.reference} is not checked on ${runtime}`,
      fix: verify,
    };
  const detail = `${image.reference} is ${evidence.status} on ${runtime}`;
  if (evidence.status === "verified")
    return { id, status: "ok", detail: `${detail}, ${evidence.tier} tier` };
  const fix = evidence.status === "failed" ? `sandbox image build --force ${spec}` : verify;
  return { id, status: "fail", detail: `${detail}: ${evidence.reason}`, fix };
}

/**
 * Checks an agent's model key. It names the variable and the host, never the key. A missing key is
 * only a warning: `--mock` needs none.
 */
export function checkKey({ env }: Context, { harness }: Target): Diagnosis[] {
  if (harness.providers.length === 0) return [];
  const id = `key:${harness.name}`;
  try {
    const { credential, baseUrl } = resolveUpstream(harness.providers, env);
    return [
      {
        id,
        status: "ok",
        detail: `${credential?.variable ?? "no key"} for ${new URL(baseUrl).host}`,
      },
    ];
  } catch (error) {
    return [diagnoseError(id, error, "Correct that variable.", "warn")];
  }
}
