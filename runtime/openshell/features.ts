import { createHash } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { messageOf } from "../../common/errors.ts";
import { readState, writeState } from "../../common/files.ts";
import { findProgram } from "../../common/programs.ts";
import type { StateFolder } from "../../common/state-folder.ts";
import { openshell, openshellJson } from "./cli.ts";
import type { GatewayStatus } from "./gateway.ts";

const traitsSchema = z.object({
  /** Unset: the gateway tells only its administrators. */
  driver: z.string().optional(),
  /** Its sandboxes run on this machine, so it sees local images. */
  local: z.boolean(),
  /** It allows bind mounts. */
  mounts: z.boolean(),
});

/** What follows from a gateway's own settings. */
export type GatewayFeatures = z.output<typeof traitsSchema>;

const infoSchema = z.object({ compute_drivers: z.array(z.object({ name: z.string() })) });
const LOOPBACK = /^(unix:|https?:\/\/(127\.[\d.]+|localhost|\[::1\])(:|\/|$))/;

/** Asks the gateway. That takes a tenth of a local start, so a local one's answer is kept for the next. */
export async function askGatewayFeatures(
  contact: GatewayStatus,
  state: StateFolder,
): Promise<GatewayFeatures> {
  const info = await openshellJson(contact.env, ["gateway", "info"], infoSchema).catch(
    () => undefined,
  );
  const driver = info?.compute_drivers[0]?.name;
  const local = LOOPBACK.test(contact.address.server) && driver !== "kubernetes";
  const traits = {
    driver,
    local,
    mounts: local && driver === "docker" && (await allowsMounts(contact)),
  };
  const file = fileFor(contact, state);
  try {
    if (local && driver) writeState(file, { version: 1, ...traits });
    else rmSync(file, { force: true });
  } catch {
    // It only saves time.
  }
  return traits;
}

/** What this gateway, at this version, last answered this very CLI. */
export function cachedGatewayFeatures(
  contact: GatewayStatus,
  state: StateFolder,
): GatewayFeatures | undefined {
  return readState(fileFor(contact, state), traitsSchema);
}

/** No call reports this setting, so it asks for a mount that cannot be valid and reads why it is refused. */
async function allowsMounts({ env }: GatewayStatus): Promise<boolean> {
  const config = JSON.stringify({
    docker: { mounts: [{ type: "bind", source: "relative", target: "/probe" }] },
  });
  const flags = [
    "--detach",
    "--no-auto-providers",
    "--from",
    "probe.invalid/none:0",
    "--driver-config-json",
    config,
  ];
  const refusal = await openshell(env, ["sandbox", "create", ...flags, "--", "true"]).catch(
    messageOf,
  );
  return refusal.includes("must be an absolute host path");
}

function fileFor({ address, version, env }: GatewayStatus, state: StateFolder): string {
  const cli = findProgram("openshell", env);
  const key = createHash("sha256").update(
    JSON.stringify([address, version, cli?.ino, cli?.ctimeMs]),
  );
  return join(state.gateways, `${key.digest("hex").slice(0, 16)}.json`);
}
