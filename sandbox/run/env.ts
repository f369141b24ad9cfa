import { hideFromDebugLog } from "../../common/debug.ts";
import { usageError } from "../../common/errors.ts";
import type { Context } from "../../config/context.ts";
import { VARIABLE_NAME } from "../../config/run.ts";
import type { Harness } from "../../harnesses/types.ts";
import { type Assignment, readEnvFile } from "./env-file.ts";

/** The sandbox's own, in any letter case. */
const OURS = /^(HOME|SANDBOX_.*|(HTTPS?|ALL|NO)_PROXY)$/i;
/** These put code into, or move the settings of, whatever starts an agent and its hooks. */
const BEFORE_HOOKS =
  /^(LD_.*|BASH_.*|ENV|SHELL|SHELLOPTS|PATH|GCONV_PATH|NODE_OPTIONS|BUN_OPTIONS|XDG_.*)$/;
/** Linux starts no program with a longer one. */
const MAX_VARIABLE_BYTES = 128 * 1024 - 2;
/** A shorter key is a dummy for a local model, and would be found inside many a harmless value. */
const MIN_KEY_LENGTH = 12;

export interface AdmittedVariables {
  variables: Record<string, string>;
  /** One for each variable that was left out. */
  notices: string[];
}

/**
 * The variables that the user asks for inside, less model keys and off-switches. With no harness
 * they are for one command in a sandbox that is running already.
 */
export function admitVariables(
  context: Context,
  harness: Harness | undefined,
  assignments: Assignment[],
  unmasked: readonly string[],
): AdmittedVariables {
  const configured = harness ? context.config.run.env.map(parseAssignment) : [];
  const admitted: AdmittedVariables = { variables: {}, notices: [] };
  for (const [name, value = context.env[name]] of new Map([...configured, ...assignments])) {
    const leaveOut = (why: string): number =>
      admitted.notices.push(`${name} is not passed in: ${why}`);
    if (value === undefined) {
      leaveOut("it is not set here.");
    } else if (Buffer.byteLength(name + value) > MAX_VARIABLE_BYTES) {
      throw usageError(`${name} is longer than 128 kB.`);
    } else if (isModelKey(context, name, value) && !unmasked.includes(name)) {
      leaveOut(`model keys stay on the host. To let it in: --unmask-env ${name}`);
    } else if (OURS.test(name)) {
      leaveOut("the sandbox sets it.");
    } else if (harness && canBypassGuard(harness, name)) {
      leaveOut("it could take the agent past its guard.");
    } else {
      hideFromDebugLog(value);
      admitted.variables[name] = value;
    }
  }
  return admitted;
}

/** Reads `--env-file`, then `-e`, so that a later assignment wins. */
export function readAssignments(flags: { env: string[]; envFile: string[] }): Assignment[] {
  return [...flags.envFile.flatMap(readEnvFile), ...flags.env.map(parseAssignment)];
}

/** Knows a key by its variable's name, or by the value that the host has for one. */
function isModelKey({ env, harnesses }: Context, name: string, value: string): boolean {
  const providers = harnesses.flatMap((harness) => harness.providers);
  return providers
    .flatMap(({ credentials }) => credentials)
    .some(({ variable }) => {
      if (variable === name.toUpperCase()) return true;
      const key = env[variable]?.trim() ?? "";
      return key.length >= MIN_KEY_LENGTH && value.includes(key);
    });
}

function canBypassGuard({ probes, providers }: Harness, name: string): boolean {
  if (!probes) return false;
  if (BEFORE_HOOKS.test(name)) return true;
  if (probes.offSwitches?.some(({ env = {} }) => Object.hasOwn(env, name))) return true;
  return providers.some((one) => [one.baseUrlVariable, one.switchVariable].includes(name));
}

function parseAssignment(text: string): Assignment {
  const [name = "", ...rest] = text.split("=");
  if (!VARIABLE_NAME.test(name)) {
    throw usageError("A variable is given as NAME or NAME=VALUE, with no space in its name.");
  }
  return [name, rest.length > 0 ? rest.join("=") : undefined];
}
