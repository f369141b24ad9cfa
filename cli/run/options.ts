import { type Command, InvalidArgumentError, Option } from "commander";
import type * as z from "zod";
import { cpusSchema, memorySchema, pidsSchema } from "../../config/run.ts";
import { nameSchema } from "../../config/run-options.ts";
import { NETWORK_MODES } from "../../network/schema.ts";
import { choiceOption, runtimeOption } from "../choices.ts";

/** The values of the options that `run` and `exec` share. */
export interface EnvFlags {
  env: string[];
  envFile: string[];
  unmaskEnv: string[];
}

/** Adds a flag for each of `RunOptions`. */
export function addRunOptions(command: Command): void {
  command
    .option("-p, --prompt <text>", "run headless with this prompt")
    .option("--model <name>", "the agent's model")
    .option("--mock", "use the mock model, which needs no key")
    .option("--login", "let the agent sign in by itself, and keep that login; no key is needed")
    .option("--safe", "keep the agent's own permission prompts")
    .option(
      "--name <name>",
      "name the sandbox, or join the running one of this name",
      parserOf(nameSchema),
    )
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
    .option("--cpus <number>", "limit the processors", parserOf(cpusSchema))
    .option(
      "--memory <size>",
      "limit the memory, as in 4g (default: 3/4 of the machine's)",
      parserOf(memorySchema),
    )
    .option(
      "--pids <count>",
      "limit the processes and threads (default: 4096)",
      parserOf(pidsSchema),
    )
    .addOption(choiceOption("--network <mode>", "what the sandbox may reach", NETWORK_MODES))
    .option("--allow-host <host[:port]>", "also allow this host (repeatable)", collectList)
    .option(
      "--publish <[host-port:]port>",
      "reach this port of the sandbox on the host's loopback (repeatable)",
      collectList,
    )
    .option(
      "--host-port <port[:sandbox-port]>",
      "reach this port of the host on the sandbox's loopback (repeatable)",
      collectList,
    );
}

export function addEnvOptions(command: Command): Command {
  const unmaskHelp = "let -e or --env-file pass this variable though it is a model key";
  return command
    .addOption(
      repeatable("-e, --env <name[=value]>", "set a variable inside; with no value, the host's"),
    )
    .addOption(repeatable("--env-file <file>", "set the variables in a file"))
    .addOption(repeatable("--unmask-env <name>", unmaskHelp));
}

/** Collects the values of a repeatable flag, each of which may be a list with commas. */
export function collectList(value: string, earlier: string[] = []): string[] {
  return [...earlier, ...value.split(",")];
}

function repeatable(flags: string, description: string): Option {
  const collect = (value: string, values: string[]): string[] => [...values, value];
  return new Option(flags, description).argParser(collect).default([], "none; repeatable");
}

function parserOf<Value>(schema: z.ZodType<Value>): (text: string) => Value {
  return (text) => {
    const { data, error } = schema.safeParse(text);
    if (error) throw new InvalidArgumentError(`Please ${error.issues[0]?.message}.`);
    return data;
  };
}
