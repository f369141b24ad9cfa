import type { EnvFlags } from "../../cli/run/options.ts";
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

/**
 * The variables that the user asks for inside, less model keys and off-switches. `notices` name those left out.
 * With no harness they are for one command in a sandbox that is running already.
 */
export function userVariables(
  context: Context,
  harness: Harness | undefined,
  flags: EnvFlags,
): { variables: Record<string, string>; notices: string[] } {
  const { env, harnesses, config } = context;
  const asked = new Map([
    ...(harness ? config.run.env : []).map(parseAssignment),
    ...flags.envFile.flatMap(readEnvFile),
    ...flags.env.map(parseAssignment),
  ]);
  const variables: Record<string, string> = {};
  const notices: string[] = [];
  if (asked.size === 0) return { variables, notices };

  const keyNames = harnesses.flatMap(({ providers }) =>
    providers.flatMap(({ credentials }) => credentials.map(({ variable }) => variable)),
  );
  // A short one is a dummy for a local model, and would be found inside many a harmless value.
  const keys = keyNames.map((name) => env[name]?.trim() ?? "").filter((key) => key.length >= 12);
  const switches = [
    ...(harness?.probes?.offSwitches ?? []).flatMap((offSwitch) =>
      Object.keys(offSwitch.env ?? {}),
    ),
    ...(harness?.providers ?? []).flatMap(({ baseUrlVariable, switchVariable }) => [
      baseUrlVariable,
      switchVariable,
    ]),
  ];

  function objection(name: string, value: string): string | undefined {
    const isKey = keyNames.includes(name.toUpperCase()) || keys.some((key) => value.includes(key));
    if (isKey && !flags.unmaskEnv.includes(name)) {
      return `model keys stay on the host. To let it in: --unmask-env ${name}`;
    }
    if (OURS.test(name)) return "the sandbox sets it.";
    const isSwitch = harness?.probes && (BEFORE_HOOKS.test(name) || switches.includes(name));
    return isSwitch ? "it could take the agent past its guard." : undefined;
  }

  for (const [name, value = env[name]] of asked) {
    if (Buffer.byteLength(name + value) > MAX_VARIABLE_BYTES)
      throw usageError(`${name} is longer than 128 kB.`);
    const reason = value === undefined ? "it is not set here." : objection(name, value);
    if (reason) notices.push(`${name} is not passed in: ${reason}`);
    else variables[name] = value ?? "";
  }
  return { variables, notices };
}

function parseAssignment(text: string): Assignment {
  const [name = "", ...rest] = text.split("=");
  if (!VARIABLE_NAME.test(name))
    throw usageError("A variable is given as NAME or NAME=VALUE, with no space in its name.");
  return [name, rest.length > 0 ? rest.join("=") : undefined];
}
