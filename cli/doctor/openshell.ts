import { readFileSync } from "node:fs";
import { release } from "node:os";
import { findProgram } from "../../common/programs.ts";
import type { Context } from "../../config/context.ts";
import { isVersionBefore } from "../../harnesses/shared/versions.ts";
import { INSTALL_OPENSHELL } from "../../runtime/openshell/cli.ts";
import { askGatewayFeatures, type GatewayFeatures } from "../../runtime/openshell/features.ts";
import {
  askGatewayStatus,
  checkCli,
  cliVersion,
  type GatewayStatus,
} from "../../runtime/openshell/gateway.ts";
import { strandedSandboxes } from "../../sandbox/backends/openshell/reclaim.ts";
import { chooseRuntime } from "../../sandbox/backends/registry.ts";
import { type Diagnosis, diagnoseError } from "./diagnosis.ts";

export { INSTALL_OPENSHELL };

/** The kernel that a local gateway's sandboxes run on. `modules` is unset where it does not tell. */
export interface Kernel {
  release: string;
  modules?: string;
}

/** The CLI, the gateway and what it can do. A user of Docker gets one line, and no process is started. */
export async function checkOpenShell(
  context: Context,
  kernel = thisKernel(),
): Promise<Diagnosis[]> {
  const { env, paths } = context;
  const stranded = strandedSandboxes(paths.state).map(
    ({ name, holdsWork }): Diagnosis => ({
      id: `openshell:stranded:${name}`,
      status: "warn",
      detail: `${name} is still on its gateway${holdsWork ? ", with work that exists nowhere else" : ""}`,
      fix: `sandbox stop ${name}`,
    }),
  );
  if (chooseRuntime(context) !== "openshell")
    return [ok("", "not in use; sandboxes run on Docker"), ...stranded];
  const findings: Diagnosis[] = [];
  try {
    findings.push(ok(":cli", `openshell ${await cliVersion(env)}`));
    const contact = await askGatewayStatus(env);
    await checkCli(contact);
    const gateway = { ...contact, ...(await askGatewayFeatures(contact, paths.state)) };
    const { address, version } = gateway;
    findings.push(
      ok(":gateway", `${address.name} at ${address.server}`),
      ok(":versions", `gateway ${version}`),
    );
    findings.push(driverOf(gateway), landlockOf(gateway, kernel), mountsOf(gateway));
  } catch (error) {
    findings.push(
      diagnoseError(
        findings.length > 0 ? "openshell:gateway" : "openshell:cli",
        error,
        INSTALL_OPENSHELL,
      ),
    );
  }
  for (const program of ["ssh", "tar"].filter((name) => !findProgram(name, env))) {
    findings.push({
      id: `openshell:${program}`,
      status: "fail",
      detail: "not on the PATH",
      fix: `Install ${program}`,
    });
  }
  return [...findings, ...stranded];
}

function driverOf({ driver = "not shown to you", local }: GatewayFeatures): Diagnosis {
  if (local) return ok(":driver", driver);
  const fix = "sandbox image push HARNESS REF, then give --image the digest that it prints";
  return {
    id: "openshell:driver",
    status: "warn",
    detail: `${driver}, remote: it cannot see local images`,
    fix,
  };
}

function landlockOf(
  { local, driver, dialect }: GatewayStatus & GatewayFeatures,
  kernel: Kernel | undefined,
): Diagnosis {
  const id = "openshell:landlock";
  if (!local || driver === "vm")
    return ok(":landlock", "required by the policy; the hook check tries it");
  if (!kernel) {
    const fix = "Use OpenShell's vm driver, or --runtime docker";
    return { id, status: "warn", detail: "Docker Desktop's kernel has no Landlock", fix };
  }
  if (isVersionBefore(kernel.release, dialect.kernel)) {
    return {
      id,
      status: "fail",
      detail: `Linux ${kernel.release} is too old`,
      fix: `Boot Linux ${dialect.kernel} or later`,
    };
  }
  if (kernel.modules?.includes("landlock") === false) {
    return {
      id,
      status: "fail",
      detail: "it is switched off",
      fix: "Add landlock to the kernel's lsm= boot option",
    };
  }
  return ok(
    ":landlock",
    `Linux ${kernel.release}${kernel.modules ? "" : ", which does not list its security modules"}`,
  );
}

function mountsOf(gateway: GatewayStatus & GatewayFeatures): Diagnosis {
  if (gateway.mounts) return ok(":mounts", "allowed: projects are mounted");
  const finding = ok(":mounts", "not allowed: projects are uploaded, and the work is brought back");
  const fix = `To mount them, set ${gateway.dialect.mountSettings} for the gateway's Docker driver, and restart it`;
  return gateway.local && gateway.driver === "docker" ? { ...finding, fix } : finding;
}

function thisKernel(): Kernel | undefined {
  if (process.platform !== "linux") return undefined;
  try {
    return { release: release(), modules: readFileSync("/sys/kernel/security/lsm", "utf8") };
  } catch {
    return { release: release() };
  }
}

function ok(part: string, detail: string): Diagnosis {
  return { id: `openshell${part}`, status: "ok", detail };
}
