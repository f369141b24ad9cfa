import { createHash } from "node:crypto";
import { type Command, InvalidArgumentError, Option } from "commander";
import type * as z from "zod";
import { cpusSchema, memorySchema, pidsSchema } from "../../config/run.ts";
import type { RuntimeName } from "../../runtime/types.ts";
import { runtimeOption } from "../choices.ts";
import { addNetworkOptions, type NetworkFlags } from "../network/options.ts";

export interface EnvFlags {
  env: string[];
  envFile: string[];
  unmaskEnv: string[];
}

export interface RunOptions extends NetworkFlags, EnvFlags {
  prompt?: string;
  model?: string;
  mock?: boolean;
  safe?: boolean;
  login?: boolean;
  name?: string;
  detach?: boolean;
  keep?: boolean;
  runtime?: RuntimeName;
  image?: string;
  copy?: boolean;
  mount: string[];
  unmask: string[];
  snapshot: boolean;
  history: boolean;
  cpus?: number;
  memory?: number;
  pids?: number;
}

export function addRunOptions(command: Command): void {
  command
    .option("-p, --prompt <text>", "run headless with this prompt")
    .option("--model <name>", "the agent's model")
    .option("--mock", "use the mock model, which needs no key")
    .option("--login", "let the agent sign in by itself, and keep that login; no key is needed")
    .option("--safe", "keep the agent's own permission prompts")
    .option("--name <name>", "name the sandbox, or join the running one of this name", parseName)
    .option("-d, --detach", "run in the background, and print the name")
    .option("--keep", "keep the sandbox up after the agent ends, until `sandbox stop`")
    .addOption(runtimeOption())
    .option("--image <ref>", "use this local image; it must pass the hook check too")
    .option("--copy", "work on a copy; `sandbox apply` merges it back")
    .addOption(repeatable("--mount <source[:target][:ro]>", "mount another folder"))
    .addOption(repeatable("--unmask <path>", "show a secret file that is hidden by default"))
    .option("--no-snapshot", "take no snapshot, and so have no diff or undo")
    .option("--no-history", "start with an empty home, and do not keep it");
  addEnvOptions(command)
    .option("--cpus <number>", "limit the processors", parsing(cpusSchema))
    .option(
      "--memory <size>",
      "limit the memory, as in 4g (default: 3/4 of the machine's)",
      parsing(memorySchema),
    )
    .option(
      "--pids <count>",
      "limit the processes and threads (default: 4096)",
      parsing(pidsSchema),
    );
  addNetworkOptions(command);
}

export function addEnvOptions(command: Command): Command {
  return command
    .addOption(
      repeatable("-e, --env <name[=value]>", "set a variable inside; with no value, the host's"),
    )
    .addOption(repeatable("--env-file <file>", "set the variables in a file"))
    .addOption(
      repeatable(
        "--unmask-env <name>",
        "let -e or --env-file pass this variable though it is a model key",
      ),
    );
}

/** The flags that were given, each with a digest of its value. A value may be a secret. */
export function givenFlags(command: Command): Record<string, string> {
  const given = command.options.filter(
    (option) => command.getOptionValueSource(option.attributeName()) === "cli",
  );
  return Object.fromEntries(
    given.map((option) => [option.long, digest(command.getOptionValue(option.attributeName()))]),
  );
}

export function digest(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 8);
}

function repeatable(flags: string, description: string): Option {
  const collect = (value: string, values: string[]): string[] => [...values, value];
  return new Option(flags, description).argParser(collect).default([], "none; repeatable");
}

/** OpenShell sets the limits, and a host name has the same alphabet. */
function parseName(text: string): string {
  if (/^(?=.{1,19}$)[a-z\d]+(-[a-z\d]+)*$/i.test(text)) return text.toLowerCase();
  throw new InvalidArgumentError("Use at most 19 letters, digits and inner hyphens.");
}

function parsing(schema: z.ZodType<number>): (text: string) => number {
  return (text) => {
    const { data, error } = schema.safeParse(text);
    if (error) throw new InvalidArgumentError(`Please ${error.issues[0]?.message}.`);
    return data;
  };
}
