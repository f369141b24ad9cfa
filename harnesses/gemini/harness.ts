import { packagePath } from "../../common/paths.ts";
import { approvalModeArgs } from "../shared/approval-mode.ts";
import { hasSubcommand, tuiPrompt, valueArgs, words } from "../shared/arguments.ts";
import { npmDownload } from "../shared/downloads.ts";
import { pipedPrompt } from "../shared/piped-prompt.ts";
import { GEMINI, placeholderVariables, withSettings } from "../shared/providers.ts";
import { jsonFile } from "../shared/recipe.ts";
import type { Harness, Launch, LaunchOptions } from "../types.ts";
import { GEMINI_SETTINGS, hooks } from "./hooks.ts";
import lock from "./lock.json" with { type: "json" };
import { probes } from "./probes.ts";
import { tools } from "./tools.ts";

const PACKAGE = "@google/gemini-cli";

const SUBCOMMANDS = words(`
  extension extensions gemma hook hooks mcp models skill skills
`);

export const gemini: Harness = {
  name: "gemini",
  title: "Gemini CLI",
  pin: "0.72.0",
  recipe: {
    folder: packagePath("harnesses/gemini"),
    npmPackage: PACKAGE,
    downloads: (version) => npmDownload("gemini.tgz", `${PACKAGE}@${version}`, lock),
    files: () => jsonFile(hooks.configFile, GEMINI_SETTINGS),
  },
  command: "/usr/local/bin/gemini",
  launch,
  resumeArgs: (id) => ["--resume", id],
  providers: withSettings([GEMINI], ["GEMINI_MODEL", "GOOGLE_GENAI_API_VERSION"]),
  tools,
  hooks,
  probes,
  personal: {
    instructions: ".gemini/GEMINI.md",
    shared: [".gemini/skills", ".gemini/commands", ".agents/skills"],
  },
};

function launch(options: LaunchOptions): Launch {
  const { model, args, mcpServers = {} } = options;
  const env = placeholderVariables(GEMINI);
  if (Object.keys(mcpServers).length > 0) {
    // An extension adds servers without touching the user's settings.
    env.SANDBOX_GEMINI_MCP = JSON.stringify({ name: "sandbox", version: "1.0.0", mcpServers });
  }
  if (hasSubcommand(args, SUBCOMMANDS, ["-d", "-y"])) return { args, env };
  return {
    args: [
      ...approvalModeArgs(gemini.title, options),
      ...valueArgs("--model", model),
      ...args,
      ...valueArgs("--prompt-interactive", tuiPrompt(options)),
    ],
    env: { ...env, ...pipedPrompt(options) },
  };
}
