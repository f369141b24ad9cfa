import * as z from "zod";
import { messageOf, SandboxError } from "../../common/errors.ts";
import type { Env } from "../../common/paths.ts";
import type { StateFolder } from "../../common/state-folder.ts";
import { openshell, openshellJson } from "./cli.ts";
import { askGatewayFeatures, cachedGatewayFeatures, type GatewayFeatures } from "./features.ts";
import type { RemoteRunRecord } from "./remote-run.ts";
import { type VersionLine, versionLineOf } from "./versions.ts";

export type GatewayAddress = RemoteRunRecord["gateway"];

/** A gateway that has answered. */
export interface GatewayStatus {
  address: GatewayAddress;
  /** Makes the CLI talk to this gateway. */
  env: Env;
  version: string;
  dialect: VersionLine;
}

export interface Gateway extends GatewayStatus, GatewayFeatures {
  /** Asks for traits that were only recalled, so that the next run has them fresh. It never rejects. */
  refresh(): Promise<unknown>;
}

const statusSchema = z.object({
  status: z.string(),
  gateway: z.string().default(""),
  server: z.string().default(""),
  version: z.string().default(""),
  error: z.string().optional(),
  authentication: z.object({ status: z.string(), error: z.string().optional() }).optional(),
});

/** Asks the selected gateway how it is. Any failure has exit code 3. */
export async function connectGateway(env: Env, state: StateFolder): Promise<Gateway> {
  const contact = await askGatewayStatus(env);
  const recalled = cachedGatewayFeatures(contact, state);
  // GatewayFeatures are recalled only for the CLI that learned them.
  if (!recalled) await checkCli(contact);
  let learned: Promise<GatewayFeatures> | undefined;
  const refresh = (): Promise<GatewayFeatures> => (learned ??= askGatewayFeatures(contact, state));
  return { ...contact, ...(recalled ?? (await refresh())), refresh };
}

export async function askGatewayStatus(env: Env): Promise<GatewayStatus> {
  const status = await openshellJson(env, ["status"], statusSchema).catch(
    async (error: unknown) => {
      // The cause may be a CLI that is missing or too old.
      await cliVersion(env);
      throw down(messageOf(error));
    },
  );
  if (status.status === "not_configured")
    throw unusable("OpenShell has no gateway.", "openshell gateway add URL");
  if (status.status !== "connected")
    throw down(`${status.server}: ${status.error ?? status.status}`);
  if (status.authentication?.status === "failed") {
    throw unusable(
      `OpenShell's gateway refused you: ${status.authentication.error}`,
      "openshell gateway login",
    );
  }
  const { version, server } = status;
  const address = { name: status.gateway, server, workspace: env.OPENSHELL_WORKSPACE || "default" };
  return {
    address,
    env: envForGateway(env, address),
    version,
    dialect: versionLineOf(version, "gateway"),
  };
}

/** Throws unless the CLI is of the gateway's line. */
export async function checkCli({ env, version, dialect }: GatewayStatus): Promise<void> {
  const client = await cliVersion(env);
  if (dialect === versionLineOf(client, "CLI")) return;
  throw unusable(
    `OpenShell's CLI ${client} cannot talk to its gateway ${version}.`,
    `Install the CLI ${version}`,
  );
}

/** Throws for a CLI that is missing, or outside the known range. */
export async function cliVersion(env: Env): Promise<string> {
  const version = (await openshell(env, ["--version"])).replace(/^openshell\s+/, "").trim();
  versionLineOf(version, "CLI");
  return version;
}

export function envForGateway(env: Env, { name, server, workspace }: GatewayAddress): Env {
  return {
    ...env,
    OPENSHELL_GATEWAY: name,
    OPENSHELL_GATEWAY_ENDPOINT: server,
    OPENSHELL_WORKSPACE: workspace,
  };
}

function down(reason: string): SandboxError {
  return unusable(
    `OpenShell's gateway does not answer (${reason}).`,
    "Start it (for a packaged one: systemctl --user start openshell-gateway)",
  );
}

function unusable(message: string, fix: string): SandboxError {
  return new SandboxError(message, {
    fix: `${fix}, or use --runtime docker`,
    code: "NO_RUNTIME",
  });
}
