import { rootCertificates } from "node:tls";
import { hostCertificates } from "../common/certificates.ts";
import type { Env } from "../common/paths.ts";
import { aptFiles, hostProxies } from "./clients/apt.ts";
import { type ClientHost, openClientHost } from "./clients/client.ts";
import { askBuildSettings } from "./clients/index.ts";
import type { Files } from "./context.ts";
import { sealSettings } from "./seal.ts";
import { hasBuilderStage } from "./stages.ts";

/** What a build takes from this machine. None of it is in the tag. */
export interface MachineInputs {
  /** Under `machine/` in the context. */
  files: Files;
  buildargs: Record<string, string>;
}

/** Gathers what a Dockerfile's steps need to reach this machine's mirrors. */
export async function machineInputs(
  env: Env,
  dockerfile: string,
  signal?: AbortSignal,
): Promise<MachineInputs> {
  const host = openClientHost(env, { signal });
  const parts = await Promise.all(
    [aptInputs, proxyInputs, builderStageInputs].map((gather) => gather(host, dockerfile)),
  );
  return {
    files: new Map(parts.flatMap(({ files = [] }) => [...files])),
    buildargs: Object.fromEntries(parts.flatMap(({ buildargs = {} }) => Object.entries(buildargs))),
  };
}

type Part = Partial<MachineInputs>;

async function aptInputs(host: ClientHost, dockerfile: string): Promise<Part> {
  if (!/\bapt\b/.test(dockerfile)) return {};
  return { files: await aptFiles(host) };
}

/** Proxies go in as build arguments, which the engine keeps out of an image's history. */
async function proxyInputs(host: ClientHost, dockerfile: string): Promise<Part> {
  if (!/^RUN\s/im.test(dockerfile)) return {};
  return { buildargs: await hostProxies(host) };
}

async function builderStageInputs(host: ClientHost, dockerfile: string): Promise<Part> {
  if (!hasBuilderStage(dockerfile)) return {};
  const clients = await askBuildSettings(host, dockerfile);
  const trusted = new Set(hostCertificates(host.env));
  for (const file of clients.flatMap(({ bundles = [] }) => bundles)) {
    if (!file) continue;
    for (const certificate of hostCertificates({ SSL_CERT_FILE: file })) trusted.add(certificate);
  }
  const inputs = sealSettings([{ env: { SSL_CERT_FILE: "/machine/ca.crt" } }, ...clients]);
  inputs.files.set("machine/ca.crt", Buffer.from([...rootCertificates, ...trusted, ""].join("\n")));
  return inputs;
}
