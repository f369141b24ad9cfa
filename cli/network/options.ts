import { type Command, Option } from "commander";
import { usageError } from "../../common/errors.ts";
import { oneLine } from "../../common/text.ts";
import { NETWORK_MODES, type NetworkMode } from "../../network/schema.ts";

/** The values of the options below, as commander names them. */
export interface NetworkFlags {
  network?: NetworkMode;
  allowHost?: string[];
  publish?: string[];
  hostPort?: string[];
}

/** Adds the network's options to `sandbox run`. */
export function addNetworkOptions(command: Command): Command {
  const collect = (value: string, earlier: string[] = []): string[] => [
    ...earlier,
    ...value.split(","),
  ];
  return command
    .addOption(
      new Option("--network <mode>", "what the sandbox may reach")
        .choices(NETWORK_MODES)
        .argParser(parseMode),
    )
    .option("--allow-host <host[:port]>", "also allow this host (repeatable)", collect)
    .option(
      "--publish <[host-port:]port>",
      "reach this port of the sandbox on the host's loopback (repeatable)",
      collect,
    )
    .option(
      "--host-port <port[:sandbox-port]>",
      "reach this port of the host on the sandbox's loopback (repeatable)",
      collect,
    );
}

function parseMode(text: string): NetworkMode {
  const mode = NETWORK_MODES.find((name) => name === text.toLowerCase());
  if (!mode)
    throw usageError(
      `There is no network mode "${oneLine(text, 40)}".`,
      "Use strict (only the model), packages or open.",
    );
  return mode;
}
