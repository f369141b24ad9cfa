import { createHash } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { debugLog } from "../../common/debug.ts";
import { messageOf } from "../../common/errors.ts";
import { readState, writeState } from "../../common/files.ts";
import { findProgram } from "../../common/programs.ts";
import type { StateFolder } from "../../common/state-folder.ts";
import { askOpenShell, runOpenShell } from "./cli.ts";
import type { GatewayStatus } from "./gateway.ts";

const debug = debugLog("openshell");

const featuresSchema = z.object({
  /** Unset: the gateway tells only its administrators. */
  driver: z.string().optional(),
  /** Its sandboxes run on this machine, so it sees local images. */
  local: z.boolean(),
  /** It allows bind mounts. */
  mounts: z.boolean(),
  /** The version of the CLI that asked. */
  cliVersion: z.string(),
});

/** What follows from a gateway's own settings. */
export type GatewayFeatures = z.output<typeof featuresSchema>;

const infoSchema = z.object({ compute_drivers: z.array(z.object({ name: z.string() })) });
const LOOPBACK = /^(unix:|https?:\/\/(127\.[\d.]+|localhost|\[::1\])(:|\/|$))/;

/**
 * Asks a gateway what it can do, and never rejects. A local gateway's answer is cached, because
 * asking takes a tenth of a start.
 */
export async function askGatewayFeatures(
  status: GatewayStatus,
  cliVersion: string,
  state: StateFolder,
): Promise<GatewayFeatures> {
  const info = await askOpenShell(status.env, ["gateway", "info"], infoSchema).catch(
    debug.dropped("ask for the gateway's driver"),
  );
  const driver = info?.compute_drivers[0]?.name;
  const local = LOOPBACK.test(status.address.server) && driver !== "kubernetes";
  const isLocalDocker = local && driver === "docker";
  const mounts = isLocalDocker && (await allowsMounts(status));
  const features = { driver, local, mounts, cliVersion };
  try {
    const file = cacheFile(status, state);
    if (local && driver) writeState(file, { version: 1, ...features });
    else rmSync(file, { force: true });
  } catch (error) {
    debug.dropped("cache the gateway's features")(error);
  }
  return features;
}

/** Reads what this gateway, at this version, last answered this very CLI. */
export function cachedGatewayFeatures(
  status: GatewayStatus,
  state: StateFolder,
): GatewayFeatures | undefined {
  return readState(cacheFile(status, state), featuresSchema);
}

/** Asks for a mount that cannot be valid, and reads why it is refused. No call has this setting. */
async function allowsMounts({ env }: GatewayStatus): Promise<boolean> {
  const config = { docker: { mounts: [{ type: "bind", source: "relative", target: "/probe" }] } };
  const args = [
    ...["sandbox", "create", "--detach", "--no-auto-providers", "--from", "probe.invalid/none:0"],
    ...["--driver-config-json", JSON.stringify(config), "--", "true"],
  ];
  const refusal = await runOpenShell(env, args).catch(messageOf);
  return refusal.includes("must be an absolute host path");
}

function cacheFile({ address, version, env }: GatewayStatus, state: StateFolder): string {
  const cli = findProgram("openshell", env);
  const key = JSON.stringify([address, version, cli?.ino, cli?.ctimeMs]);
  const digest = createHash("sha256").update(key).digest("hex");
  return join(state.gateways, `${digest.slice(0, 16)}.json`);
}
