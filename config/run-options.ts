import { totalmem } from "node:os";
import * as z from "zod";
import { usageError } from "../common/errors.ts";
import { closest } from "../common/text.ts";
import { NETWORK_MODES, type NetworkMode } from "../network/schema.ts";
import { type Limits, RUNTIME_NAMES, type RuntimeName } from "../runtime/types.ts";
import { cpusSchema, memorySchema, pidsSchema } from "./run.ts";
import type { Config } from "./schema.ts";

/** The options of `sandbox run`, in camel case. */
export interface RunOptions {
  /** Run headless with this prompt. */
  prompt?: string;
  /** The agent's model. */
  model?: string;
  /** Use the mock model, which needs no key. */
  mock?: boolean;
  /** Use the login that the agent made by itself. */
  login?: boolean;
  /** Keep the agent's own permission prompts. */
  safe?: boolean;
  /** At most 19 letters, digits and inner hyphens. */
  name?: string;
  /** Run in a process of its own. */
  detach?: boolean;
  /** Keep the sandbox up after the agent ends. */
  keep?: boolean;
  runtime?: RuntimeName;
  /** A local image of your own. It must pass the hook check too. */
  image?: string;
  /** Work on a copy of the project. */
  copy?: boolean;
  /** Other folders, each as `SOURCE[:TARGET][:ro]`. */
  mount?: string[];
  /** Secret files to show. */
  unmask?: string[];
  /** `false`: take no snapshot, and so have no diff or undo. */
  snapshot?: boolean;
  /** `false`: start with an empty home, and do not keep it. */
  history?: boolean;
  /** Variables for inside, each as `NAME=VALUE`, or `NAME` for the host's value. */
  env?: string[];
  envFile?: string[];
  /** Variables that may go in though they are model keys. */
  unmaskEnv?: string[];
  cpus?: number;
  /** In bytes, or as in `4g`. */
  memory?: number | string;
  pids?: number;
  network?: NetworkMode;
  /** More hosts to allow, each as `HOST[:PORT]`. */
  allowHost?: string[];
  /** Ports of the sandbox to reach on the host, each as `[HOST_PORT:]PORT`. */
  publish?: (string | number)[];
  /** Ports of the host to reach in the sandbox, each as `PORT[:SANDBOX_PORT]`. */
  hostPort?: (string | number)[];
}

/** OpenShell sets the limits, and a host name has the same alphabet. */
export const nameSchema = z
  .string()
  .regex(/^(?=.{1,19}$)[a-z\d]+(-[a-z\d]+)*$/i, "use at most 19 letters, digits and inner hyphens")
  .toLowerCase();

const text = z.string().optional();
const flag = z.boolean().optional();
/** One value may stand for a list of one, as a repeatable flag may be given once. */
const list = z.preprocess(
  (value) => [value ?? []].flat(),
  z.array(z.union([z.string(), z.number().transform(String)], "expected text")),
);

const optionsSchema = z.strictObject({
  prompt: text,
  model: text,
  mock: flag,
  login: flag,
  safe: flag,
  name: nameSchema.optional(),
  detach: flag,
  keep: flag,
  runtime: z.enum(RUNTIME_NAMES).optional(),
  image: text,
  copy: flag,
  mount: list,
  unmask: list,
  snapshot: z.boolean().default(true),
  history: z.boolean().default(true),
  env: list,
  envFile: list,
  unmaskEnv: list,
  cpus: cpusSchema.optional(),
  memory: memorySchema.optional(),
  pids: pidsSchema.optional(),
  network: z.enum(NETWORK_MODES).optional(),
  allowHost: list,
  publish: list,
  hostPort: list,
} satisfies Record<keyof RunOptions, z.ZodType>);

export type CheckedRunOptions = z.output<typeof optionsSchema>;

/** Throws a `USAGE` error that names the first bad option. */
export function checkRunOptions(options: RunOptions): CheckedRunOptions {
  const { data, error } = optionsSchema.safeParse(options);
  if (data) return data;
  const [issue] = error.issues;
  if (issue?.code !== "unrecognized_keys") {
    const fix = "See the options with: sandbox run --help";
    throw usageError(`The option ${issue?.path.join(".")} is bad: ${issue?.message}.`, fix);
  }
  const [key = ""] = issue.keys;
  const known = Object.keys(optionsSchema.shape);
  const guess = closest(key, known);
  const fix = guess ? `Did you mean ${guess}?` : `The options are: ${known.join(", ")}`;
  throw usageError(`There is no option "${key}".`, fix);
}

/** What holds for one run. Below this, nothing asks where a setting came from. */
export interface RunSettings extends Omit<CheckedRunOptions, "cpus" | "memory" | "pids"> {
  network: NetworkMode;
  limits: Limits;
  /** Share the user's instructions and skills. */
  instructions: boolean;
  mcpServers: Config["run"]["mcp_servers"];
}

/** Merges the configuration into a run's options, which beat it. */
export function mergeSettings({ run, network }: Config, options: CheckedRunOptions): RunSettings {
  const { cpus = run.cpus, memory = run.memory, pids = run.pids, ...rest } = options;
  const memoryBytes = memory ?? Math.floor(totalmem() * 0.75);
  return {
    ...rest,
    limits: { cpus, pids, memoryBytes, memoryIsDefault: memory === undefined },
    network: options.network ?? network.mode,
    history: options.history && run.history,
    instructions: run.instructions,
    mcpServers: run.mcp_servers,
  };
}

/** The options that are not at their default, by their flag, as in `--allow-host`. */
export function givenFlags(options: CheckedRunOptions): Map<string, unknown> {
  const defaults: Record<string, unknown> = checkRunOptions({});
  const flags = new Map<string, unknown>();
  for (const [key, value] of Object.entries(options)) {
    const isDefault = JSON.stringify(value || false) === JSON.stringify(defaults[key] ?? false);
    if (isDefault) continue;
    const words = key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
    flags.set(value === false ? `--no-${words}` : `--${words}`, value);
  }
  return flags;
}
