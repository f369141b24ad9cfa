import { rootCertificates } from "node:tls";
import { hostCertificates } from "../common/certificates.ts";
import type { Env } from "../common/paths.ts";
import { aptFiles } from "./clients/apt.ts";
import { cargoSettings } from "./clients/cargo.ts";
import type { ClientSettings } from "./clients/client.ts";
import { condaSettings } from "./clients/conda.ts";
import { npmSettings } from "./clients/npm.ts";
import { pipSettings } from "./clients/pip.ts";
import { proxyArguments } from "./clients/proxies.ts";
import type { Files } from "./context.ts";
import { sealSettings } from "./seal.ts";
import { hasBuilderStage } from "./stages.ts";

/** What a build takes from this machine. None of it is in the tag. */
export interface MachineInputs {
  /** Under `machine/` in the context. */
  files: Files;
  buildargs: Record<string, string>;
}

/** Each client, by the words that show that a Dockerfile uses it. The conda installer comes from PyPI. */
const CLIENTS: [RegExp, (env: Env) => ClientSettings | Promise<ClientSettings>][] = [
  [/\bnpm\b/, npmSettings],
  [/\b(pip|uv|conda)\b/, pipSettings],
  [/\bconda\b/, condaSettings],
  [/\bcargo\b/, cargoSettings],
];

/** What a Dockerfile's steps need to reach the mirrors. */
export async function machineInputs(env: Env, dockerfile: string): Promise<MachineInputs> {
  const [apt, proxies, stage] = await Promise.all([
    /\bapt\b/.test(dockerfile) ? aptFiles(env) : [],
    /^RUN\s/im.test(dockerfile) ? proxyArguments(env) : {},
    hasBuilderStage(dockerfile) ? stageInputs(env, dockerfile) : undefined,
  ]);
  return {
    files: new Map([...apt, ...(stage?.files ?? [])]),
    buildargs: { ...proxies, ...stage?.buildargs },
  };
}

/** Settings may hold tokens, so a stage gets those of the clients that it uses and no others. */
async function stageInputs(env: Env, dockerfile: string): Promise<MachineInputs> {
  const clients = await Promise.all(
    CLIENTS.filter(([word]) => word.test(dockerfile)).map(([, read]) => read(env)),
  );
  const bundles = clients.flatMap((client) => client.bundles ?? []);
  const trusted = [env, ...bundles.map((file) => ({ SSL_CERT_FILE: file ?? undefined }))].flatMap(
    hostCertificates,
  );
  const inputs = sealSettings([{ env: { SSL_CERT_FILE: "/machine/ca.crt" } }, ...clients]);
  inputs.files.set(
    "machine/ca.crt",
    Buffer.from([...rootCertificates, ...new Set(trusted), ""].join("\n")),
  );
  return inputs;
}
