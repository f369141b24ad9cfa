import { packagePath } from "../../common/paths.ts";
import { argsIf, hasSubcommand, valueArgs, words } from "../shared/arguments.ts";
import { npmDownload } from "../shared/downloads.ts";
import { pipedPrompt } from "../shared/piped-prompt.ts";
import { parsePluginEvent, pluginReply } from "../shared/plugin-dialect.ts";
import { describeByArgumentNames } from "../shared/usual-tools.ts";
import type { Harness, Launch, LaunchOptions } from "../types.ts";
import lock from "./lock.json" with { type: "json" };

const SUBCOMMANDS = words(`
  config login logout mcp permissions plugins review skill skills threads tools update usage
  version
`);

/**
 * It loads plugins only from the home and the project, so the launcher puts ours back at each
 * start.
 */
export const amp: Harness = {
  name: "amp",
  title: "Amp",
  pin: "0.0.1790142911-g7618fb",
  recipe: {
    folder: packagePath("harnesses/amp"),
    npmPackage: "@ampcode/cli",
    downloads: (version, architecture) =>
      npmDownload("amp.tgz", `@ampcode/cli-linux-${architecture}@${version}`, lock),
  },
  command: "/usr/local/bin/amp",
  launch,
  resumeArgs: (id) => ["threads", "continue", id],
  providers: [],
  tools: { describe: describeByArgumentNames },
  personal: { instructions: ".config/amp/AGENTS.md", shared: [".config/agents/skills"] },
  hooks: {
    configFile: "~/.config/amp/plugins/sandbox.ts",
    tier: "user",
    requiredEvents: ["loaded", "before", "after"],
    parse: parsePluginEvent,
    reply: pluginReply,
  },
  probes: {
    account: {
      needs: "an Amp account",
      variables: ["AMP_API_KEY"],
      hosts: ["ampcode.com", "*.ampcode.com"],
    },
  },
};

/** Starts Amp. Its service picks the model by mode, so `--model` names a mode. */
function launch(options: LaunchOptions): Launch {
  const { headless, safe, model, args, mcpServers } = options;
  const continuesThread = args[0] === "threads" && args[1] === "continue";
  if (hasSubcommand(args, SUBCOMMANDS) && !continuesThread) return { args, env: {} };
  return {
    args: [
      ...argsIf(!safe, "--dangerously-allow-all"),
      ...valueArgs("--mode", model),
      ...valueArgs("--mcp-config", mcpServers && JSON.stringify(mcpServers)),
      ...args,
      // Without the wait, the first turn starts before the plugin has loaded.
      ...argsIf(headless, "--plugin-ready-timeout=30", "--execute"),
    ],
    env: pipedPrompt(options),
  };
}
