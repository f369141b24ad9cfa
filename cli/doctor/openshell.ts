import { messageOf } from "../../common/errors.ts";
import type { Env } from "../../common/paths.ts";
import { findProgram } from "../../common/programs.ts";
import type { Context } from "../../config/context.ts";
import { type Engine, findEngine } from "../../runtime/docker/engine.ts";
import { INSTALL_OPENSHELL } from "../../runtime/openshell/cli.ts";
import { findGatewayEngine, probeLandlock } from "../../runtime/openshell/engine.ts";
import { askCliVersion, connectGateway, type Gateway } from "../../runtime/openshell/gateway.ts";
import { strandedSandboxes } from "../../sandbox/backends/openshell/reclaim.ts";
import { chooseRuntime } from "../../sandbox/backends/registry.ts";
import { type Diagnosis, diagnoseError } from "./diagnosis.ts";

type LandlockProbe = (engine: Engine) => Promise<number | undefined>;

/** Checks the CLI, the gateway and what it can do. A user of Docker gets one line, at no cost. */
export async function checkOpenShell(
  context: Context,
  probe: LandlockProbe = probeLandlock,
): Promise<Diagnosis[]> {
  const stranded = strandedSandboxes(context.paths.state).map(({ name, holdsWork }) => {
    const work = holdsWork ? ", with work that exists nowhere else" : "";
    return warn(
      `stranded:${name}`,
      `${name} is still on its gateway${work}`,
      `sandbox stop ${name}`,
    );
  });
  if (chooseRuntime(context) !== "openshell") {
    const detail = "not in use; sandboxes run on Docker";
    return [{ id: "openshell", status: "ok", detail }, ...stranded];
  }
  const missing = ["ssh", "tar"]
    .filter((program) => !findProgram(program, context.env))
    .map((program) => fail(program, "not on the PATH", `Install ${program}`));
  return [...(await checkCliAndGateway(context, probe)), ...missing, ...stranded];
}

async function checkCliAndGateway(context: Context, probe: LandlockProbe): Promise<Diagnosis[]> {
  const { env, paths } = context;
  let cli: Diagnosis;
  let gateway: Gateway;
  try {
    cli = ok("cli", `openshell ${await askCliVersion(env)}`);
  } catch (error) {
    return [diagnoseError("openshell:cli", error, INSTALL_OPENSHELL)];
  }
  try {
    const connected = await connectGateway(env, paths.state);
    gateway = { ...connected, ...(await connected.refreshFeatures()) };
  } catch (error) {
    return [cli, diagnoseError("openshell:gateway", error, INSTALL_OPENSHELL)];
  }
  return [
    cli,
    ok("gateway", `${gateway.address.name} at ${gateway.address.server}`),
    checkVersions(gateway),
    ...(await checkDriver(gateway, env, probe)),
    checkMounts(gateway),
    checkKeys(gateway, context),
  ];
}

function checkVersions({ version, warnings }: Gateway): Diagnosis {
  if (warnings.length === 0) return ok("versions", `gateway ${version}`);
  const fix = "Update sandbox. If the hook check refuses an image meanwhile, use --runtime docker";
  return warn("versions", warnings.join(" "), fix);
}

/** Checks the gateway's driver, and the Landlock of the kernel that its sandboxes run on. */
async function checkDriver(gateway: Gateway, env: Env, probe: LandlockProbe): Promise<Diagnosis[]> {
  const { driver = "not shown to you", local } = gateway;
  const unprobed = ok("landlock", "required by the policy; the hook check tries it");
  if (!local) {
    const fix = "sandbox image push HARNESS REF, then give --image the digest that it prints";
    return [warn("driver", `${driver}, remote: it cannot see local images`, fix), unprobed];
  }
  if (driver !== "docker" && driver !== "podman") return [ok("driver", driver), unprobed];
  let engine: Engine;
  try {
    engine = await findGatewayEngine(driver, env, findEngine(env));
  } catch (error) {
    return [diagnoseError("openshell:driver", error, "sandbox setup --install-engine"), unprobed];
  }
  const landlock = await checkLandlock(gateway, () => probe(engine));
  return [ok("driver", `${driver}, at ${engine.host}`), landlock];
}

async function checkLandlock(
  { line }: Gateway,
  probe: () => Promise<number | undefined>,
): Promise<Diagnosis> {
  let abi: number | undefined;
  try {
    abi = await probe();
  } catch (error) {
    return warn("landlock", `not known: ${messageOf(error)}`, "sandbox image verify HARNESS");
  }
  if (abi === undefined) return ok("landlock", "not tried yet, since no image is built");
  if (abi >= line.landlock.abi) return ok("landlock", `version ${abi}, tried in a container`);
  const otherWays = "Or use OpenShell's vm driver, or --runtime docker";
  if (abi === 0) {
    const fix = `Boot Linux ${line.landlock.linux} or later, with landlock in its lsm= option. ${otherWays}`;
    return fail("landlock", "the engine's containers have none", fix);
  }
  const fix = `Boot Linux ${line.landlock.linux} or later. ${otherWays}`;
  return fail("landlock", `version ${abi}, and OpenShell needs ${line.landlock.abi}`, fix);
}

function checkMounts({ mounts, local, driver, line }: Gateway): Diagnosis {
  if (mounts) return ok("mounts", "allowed: projects are mounted");
  const diagnosis = ok(
    "mounts",
    "not allowed: projects are uploaded, and the work is brought back",
  );
  if (!local || driver !== "docker") return diagnosis;
  const fix = `To mount them, set ${line.mountSettings} for the gateway's Docker driver, and restart it`;
  return { ...diagnosis, fix };
}

function checkKeys({ local }: Gateway, { config }: Context): Diagnosis {
  if (config.openshell.keys === "host") return ok("keys", "the model's key stays on this machine");
  if (local) return ok("keys", "a provider holds the model's key; the hook check tries that route");
  const detail = "the hook check cannot try the provider route on a remote gateway";
  return fail("keys", detail, "Set openshell.keys to host");
}

function ok(part: string, detail: string): Diagnosis {
  return { id: `openshell:${part}`, status: "ok", detail };
}

function warn(part: string, detail: string, fix: string): Diagnosis {
  return { id: `openshell:${part}`, status: "warn", detail, fix };
}

function fail(part: string, detail: string, fix: string): Diagnosis {
  return { id: `openshell:${part}`, status: "fail", detail, fix };
}
