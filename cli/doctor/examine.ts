import { existsSync } from "node:fs";
import { debugLog } from "../../common/debug.ts";
import type { Env } from "../../common/paths.ts";
import { type Context, defaultContext, loadContext } from "../../config/context.ts";
import type { Target } from "../../harnesses/types.ts";
import { watchPolicy } from "../../sandbox/guard/policy.ts";
import { type ImageBuilder, openImageBuilder } from "../../sandbox/images/builder.ts";
import { openEvidence } from "../../sandbox/images/check.ts";
import { resolveTargets } from "../../sandbox/targets.ts";
import { createProgress } from "../progress.ts";
import { checkBase, checkEvidence, checkKey } from "./agents.ts";
import { type Diagnosis, diagnoseError } from "./diagnosis.ts";
import { checkDisk, checkEngine, checkPermissions } from "./host.ts";
import { checkOpenShell } from "./openshell.ts";

const debug = debugLog("doctor");

export interface Examination {
  findings: Diagnosis[];
  /** Absent when no engine answers. */
  builder?: ImageBuilder;
  /** Empty when the configuration is bad. */
  targets: Target[];
}

/** Looks at everything that a run needs. One fault does not hide the others. */
export async function examine(env: Env): Promise<Examination> {
  const { context, targets, finding } = await checkConfig(env);
  const findings = [finding];
  const builder = await openImageBuilder(context, createProgress()).catch((error: unknown) => {
    findings.push(diagnoseError("engine", error, "sandbox setup --install-engine"));
    return undefined;
  });
  if (builder) findings.push(await checkEngine(builder.engine));
  findings.push(
    checkPermissions(context.paths.state.root),
    ...(await checkDisk(context.paths.state.root, builder?.engine)),
  );
  findings.push(...(await checkOpenShell(context)));
  if (builder && finding.status === "ok") {
    const findEvidence = await openEvidence(context);
    findings.push(
      await checkBase(builder),
      ...(await Promise.all(targets.map((target) => checkEvidence(builder, findEvidence, target)))),
    );
  }
  const oneOfEach = new Map(targets.map((target) => [target.harness, target]));
  findings.push(...[...oneOfEach.values()].flatMap((target) => checkKey(context, target)));
  return { findings, builder, targets };
}

async function checkConfig(
  env: Env,
): Promise<{ context: Context; targets: Target[]; finding: Diagnosis }> {
  const defaults = defaultContext(env);
  const { configFile } = defaults.paths;
  try {
    const context = loadContext(env);
    const targets = await resolveTargets(context, []);
    // Loading a policy reads the rule files that the configuration names.
    for (const { harness } of targets)
      watchPolicy(context, { names: [harness.name], project: process.cwd(), warn: debug });
    const detail = existsSync(configFile) ? configFile : `the defaults (there is no ${configFile})`;
    return { context, targets, finding: { id: "config", status: "ok", detail } };
  } catch (error) {
    return {
      context: defaults,
      targets: [],
      finding: diagnoseError("config", error, `Correct it, starting from ${configFile}`),
    };
  }
}
