import { statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { messageOf, usageError } from "../../common/errors.ts";
import { INSIDE } from "../../common/inside.ts";
import { parseYaml } from "../../common/yaml.ts";
import { checkConnectors } from "../../config/connectors.ts";
import type { Context } from "../../config/context.ts";
import { loadConfig } from "../../config/file.ts";
import { configuredPath } from "../../config/path.ts";
import type { Config } from "../../config/schema.ts";
import { createDeadline } from "../../guard/deadline.ts";
import { defaultPack } from "../../guard/default-pack.ts";
import type { ProjectPaths } from "../../guard/facts.ts";
import type { Policy } from "../../guard/guard.ts";
import {
  applyPack,
  type ParseRules,
  PROJECT_RULES,
  packFiles,
  projectRules,
} from "../../guard/packs.ts";
import { DEFAULT_POSTURE, postureOf } from "../../guard/posture.ts";
import { ruleFileSchema } from "../../guard/rule-file.ts";
import { makeRules, type RuleSpec } from "../../guard/rules.ts";
import { isInFolder } from "../../guard/zones.ts";

export interface PolicyScope {
  /** The harness's name, then its aliases. Empty: the global posture. */
  names: readonly string[];
  project: string;
  /** Hears of a file that was not applied, or not in full. */
  warn(message: string): void;
}

const MAX_PROJECT_RULES = 500;
const MAX_PROJECT_READS = 20;

const parseRules: ParseRules = (text, file, known) => parseYaml(text, ruleFileSchema(known), file);

/**
 * Loads the policy, and throws if a file is bad. The function returned gives the current policy: it reloads what has
 * changed, and keeps the last good one. A rule that the project's file once held stays until the run ends.
 */
export function watchPolicy(context: Context, { names, project, warn }: PolicyScope): () => Policy {
  const { configFile } = context.paths;
  const projectFile = join(project, PROJECT_RULES);
  const defaults: RuleSpec[] = defaultPack();
  const deadline = createDeadline();
  const tightenings = new Map<string, RuleSpec>();
  const warnings: string[] = [];
  let projectReads = 0;
  let loadedFolder: string | undefined;
  let posture = DEFAULT_POSTURE;
  let specs = defaults;
  let watched = [configFile];

  function loadUser({ guardrail }: Config): void {
    checkConnectors(context, guardrail);
    posture = postureOf(guardrail, names[0], names.slice(1));
    const folder = packFolder(context, posture);
    // The agent can write to a pack inside the project, so that one is read only once.
    const exposed = folder !== undefined && isInFolder(folder, project);
    if (exposed && folder === loadedFolder) return;
    watched = folder && !exposed ? [configFile, folder] : [configFile];
    const files = folder ? packFiles(folder) : [];
    if (!exposed) watched.push(...files);
    specs = applyPack(defaults, files, parseRules);
    loadedFolder = folder;
  }

  function loadProject(): void {
    const added = projectRules(projectFile, [...defaults, ...specs], (...file) =>
      deadline(3000, () => parseRules(...file)),
    );
    if (added.ignored.length > 0)
      warnings.push(`${projectFile} can only tighten, so these stay: ${added.ignored.join(", ")}`);
    for (const spec of added.specs) {
      if (tightenings.size >= MAX_PROJECT_RULES)
        throw usageError(`${projectFile}: over ${MAX_PROJECT_RULES} rules`);
      tightenings.set(JSON.stringify(spec), spec);
    }
  }

  function attempt(load: () => void): void {
    try {
      load();
    } catch (error) {
      warnings.push(`${messageOf(error)} (the last good rules stay in force)`);
    }
  }

  const assemble = (): Policy => ({
    posture,
    rules: makeRules([...specs, ...tightenings.values()]),
  });
  loadUser(context.config);
  let [userStamp, projectStamp] = [stamp(watched), stamp([projectFile])];
  loadProject();
  let policy = assemble();
  for (const warning of warnings.splice(0)) warn(warning);

  return () => {
    const userChanged = stamp(watched) !== userStamp;
    const projectChanged =
      projectReads < MAX_PROJECT_READS && stamp([projectFile]) !== projectStamp;
    if (userChanged) {
      attempt(() => loadUser(loadConfig(configFile)));
      userStamp = stamp(watched);
    }
    if (projectChanged) {
      projectReads++;
      projectStamp = stamp([projectFile]);
      attempt(loadProject);
    }
    if (userChanged || projectChanged) policy = assemble();
    // Last of all, since whoever hears of it may ask for the policy.
    for (const warning of warnings.splice(0)) warn(warning);
    return policy;
  };
}

/** Inside, `~` is the sandbox's home. The host's counts as a home too, since mounts keep their paths. */
export function placeOf({ env }: Context, project: string): ProjectPaths {
  return { project, home: INSIDE.home, otherHomes: [resolve(env.HOME || homedir())] };
}

/** Throws if a folder's rule files are not valid. */
export function checkPack(folder: string): void {
  applyPack(defaultPack(), packFiles(folder), parseRules);
}

/** The folder that `rule_pack_dir` names. */
export function packFolder(
  context: Context,
  { rule_pack_dir }: { rule_pack_dir?: string },
): string | undefined {
  return configuredPath(context, rule_pack_dir);
}

/** Changes whenever one of the files does. A look before each call costs microseconds, and misses no edit. */
function stamp(paths: readonly string[]): string {
  const stampOne = (path: string): string => {
    try {
      const stats = statSync(path, { throwIfNoEntry: false });
      return stats ? `${stats.ino}:${stats.size}:${stats.ctimeMs}` : "absent";
    } catch {
      return "unreadable";
    }
  };
  return paths.map(stampOne).join();
}
