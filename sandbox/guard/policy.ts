import { statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { codeOf, messageOf, usageError } from "../../common/errors.ts";
import { INSIDE } from "../../common/inside.ts";
import { parseYaml } from "../../common/yaml.ts";
import { checkConnectors } from "../../config/connectors.ts";
import { type Context, configuredPath, loadConfig } from "../../config/context.ts";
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
 * Loads the policy, and throws if a file is bad. The function returned gives the current policy: it
 * reloads what has changed, and keeps the last good one. A rule that the project's file once held
 * stays until the run ends.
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
  const userFiles = new FileWatch();
  const projectFiles = new FileWatch();

  function loadUser(): void {
    userFiles.add(configFile);
    const { guardrail } = loadConfig(configFile);
    checkConnectors(context, guardrail);
    posture = postureOf(guardrail, names[0], names.slice(1));
    const folder = packFolder(context, posture);
    // The agent can write to a pack inside the project, so that one is read only once.
    const exposed = folder !== undefined && isInFolder(folder, project);
    if (exposed && folder === loadedFolder) return;
    if (folder && !exposed) userFiles.add(folder);
    const files = folder ? packFiles(folder) : [];
    if (!exposed) files.forEach(userFiles.add);
    specs = applyPack(defaults, files, parseRules);
    loadedFolder = folder;
  }

  function loadProject(): void {
    projectFiles.add(projectFile);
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
  loadUser();
  loadProject();
  let policy = assemble();
  for (const warning of warnings.splice(0)) warn(warning);

  return () => {
    const userChanged = userFiles.takeChange();
    const projectChanged = projectReads < MAX_PROJECT_READS && projectFiles.takeChange();
    if (userChanged) attempt(loadUser);
    if (projectChanged) {
      projectReads++;
      attempt(loadProject);
    }
    if (userChanged || projectChanged) policy = assemble();
    // Last of all, since whoever hears of it may ask for the policy.
    for (const warning of warnings.splice(0)) warn(warning);
    return policy;
  };
}

/** Where calls run. The host's home counts as a home too, since mounts keep their paths. */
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

/** Notices edits to files. A look before each call costs microseconds, and misses none. */
class FileWatch {
  readonly #signatures = new Map<string, string>();

  /** Call this before reading the file, so that an edit made meanwhile counts as a change. */
  readonly add = (path: string): void => {
    this.#signatures.set(path, fileSignature(path));
  };

  /** Whether a file has changed. If so, all are forgotten, to be added as they are read again. */
  takeChange(): boolean {
    for (const [path, signature] of this.#signatures) {
      if (fileSignature(path) === signature) continue;
      this.#signatures.clear();
      return true;
    }
    return false;
  }
}

function fileSignature(path: string): string {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats ? `${stats.ino}:${stats.size}:${stats.ctimeMs}` : "absent";
  } catch (error) {
    return `unreadable: ${codeOf(error)}`;
  }
}
