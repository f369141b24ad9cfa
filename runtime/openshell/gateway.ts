import * as z from "zod";
import { messageOf, SandboxError } from "../../common/errors.ts";
import { once } from "../../common/once.ts";
import type { Env } from "../../common/paths.ts";
import type { StateFolder } from "../../common/state-folder.ts";
import { askOpenShell, runOpenShell } from "./cli.ts";
import { askGatewayFeatures, cachedGatewayFeatures, type GatewayFeatures } from "./features.ts";
import type { RemoteRunRecord } from "./remote-run.ts";
import { describeUnknownVersion, type VersionLine, versionLineOf } from "./versions.ts";

export type GatewayAddress = RemoteRunRecord["gateway"];

/** What a gateway that answers says of itself. */
export interface GatewayStatus {
  address: GatewayAddress;
  /** Makes the CLI talk to this gateway. */
  env: Env;
  version: string;
  line: VersionLine;
}

export interface Gateway extends GatewayStatus, GatewayFeatures {
  /** For the user, about versions that are not known here. */
  warnings: string[];
  /** Asks again for features that came from the cache, so that the next run has them fresh. */
  refreshFeatures(): Promise<GatewayFeatures>;
}

const statusSchema = z.object({
  status: z.string(),
  gateway: z.string().default(""),
  server: z.string().default(""),
  version: z.string().default(""),
  error: z.string().optional(),
  authentication: z.object({ status: z.string(), error: z.string().optional() }).optional(),
});

/** Asks the selected gateway how it is, and what it can do. It throws `NO_RUNTIME` if it cannot. */
export async function connectGateway(env: Env, state: StateFolder): Promise<Gateway> {
  const status = await askGatewayStatus(env);
  // The cache is for this very CLI, so a hit also stands for the check of its version.
  const cached = cachedGatewayFeatures(status, state);
  const cliVersion = cached?.cliVersion ?? (await askCliVersion(env));
  assertSameLine(status, cliVersion);
  const refreshFeatures = once(() => askGatewayFeatures(status, cliVersion, state));
  const features = cached ?? (await refreshFeatures());
  const warnings = [
    describeUnknownVersion(status.version, "gateway"),
    describeUnknownVersion(cliVersion, "CLI"),
  ].filter((warning) => warning !== undefined);
  return { ...status, ...features, warnings, refreshFeatures };
}

export async function askGatewayStatus(env: Env): Promise<GatewayStatus> {
  const reply = await askOpenShell(env, ["status"], statusSchema).catch(async (error: unknown) => {
    // Blame a CLI that is missing or too old first.
    await askCliVersion(env);
    throw gatewayDown(messageOf(error));
  });
  const { status, version, server, authentication } = reply;
  if (status === "not_configured") {
    throw unusable("OpenShell has no gateway.", "openshell gateway add URL");
  }
  if (status !== "connected") throw gatewayDown(`${server}: ${reply.error ?? status}`);
  if (authentication?.status === "failed") {
    const message = `OpenShell's gateway refused you: ${authentication.error}`;
    throw unusable(message, "openshell gateway login");
  }
  const address = { name: reply.gateway, server, workspace: env.OPENSHELL_WORKSPACE || "default" };
  const line = versionLineOf(version, "gateway");
  return { address, env: envForGateway(env, address), version, line };
}

/** Asks the CLI for its version. It throws if the CLI is missing or too old. */
export async function askCliVersion(env: Env): Promise<string> {
  const version = (await runOpenShell(env, ["--version"])).replace(/^openshell\s+/, "").trim();
  versionLineOf(version, "CLI");
  return version;
}

/** Sets the variables that keep the CLI to one gateway, whichever the user selects meanwhile. */
export function envForGateway(env: Env, { name, server, workspace }: GatewayAddress): Env {
  return {
    ...env,
    OPENSHELL_GATEWAY: name,
    OPENSHELL_GATEWAY_ENDPOINT: server,
    OPENSHELL_WORKSPACE: workspace,
  };
}

function assertSameLine({ version, line }: GatewayStatus, cliVersion: string): void {
  if (line === versionLineOf(cliVersion, "CLI")) return;
  const message = `OpenShell's CLI ${cliVersion} cannot talk to its gateway ${version}.`;
  throw unusable(message, `Install the CLI ${version}`);
}

function gatewayDown(reason: string): SandboxError {
  return unusable(
    `OpenShell's gateway does not answer (${reason}).`,
    "Start it (for a packaged one: systemctl --user start openshell-gateway)",
  );
}

function unusable(message: string, fix: string): SandboxError {
  return new SandboxError(message, { fix: `${fix}, or use --runtime docker`, code: "NO_RUNTIME" });
}
