import { packagePath } from "../../common/paths.ts";
import { approvalMode } from "../shared/approval-mode.ts";
import { npmDownload } from "../shared/downloads.ts";
import { pipedPrompt } from "../shared/piped-prompt.ts";
import { GEMINI, variablesFor } from "../shared/providers.ts";
import { jsonFile } from "../shared/recipe.ts";
import type { Harness, Launch, LaunchOptions } from "../types.ts";
import { hooks, SETTINGS } from "./hooks.ts";
import lock from "./lock.json" with { type: "json" };
import { probes } from "./probes.ts";
import { tools } from "./tools.ts";

const PACKAGE = "@google/gemini-cli";

export const gemini: Harness = {
  name: "gemini",
  title: "Gemini CLI",
  pin: "0.72.0",
  recipe: {
    folder: packagePath("harnesses/gemini"),
    npmPackage: PACKAGE,
    downloads: (version) => npmDownload("gemini.tgz", `${PACKAGE}@${version}`, lock),
    files: () => jsonFile(hooks.configFile, SETTINGS),
  },
  command: "/usr/local/bin/gemini",
  launch,
  resumeArgs: (id) => ["--resume", id],
  providers: [GEMINI],
  tools,
  hooks,
  probes,
  personal: {
    instructions: ".gemini/GEMINI.md",
    shared: [".gemini/skills", ".gemini/commands", ".agents/skills"],
  },
};

function launch(options: LaunchOptions): Launch {
  const { headless, prompt, safe, model, args, mcpServers = {} } = options;
  const hasServers = Object.keys(mcpServers).length > 0;
  return {
    args: [
      ...approvalMode(safe, args),
      ...(model ? [`--model=${model}`] : []),
      ...args,
      ...(headless || prompt === undefined ? [] : [`--prompt-interactive=${prompt}`]),
    ],
    env: {
      ...variablesFor(GEMINI),
      // An extension adds servers without touching the user's settings.
      ...(hasServers && {
        SANDBOX_GEMINI_MCP: JSON.stringify({ name: "sandbox", version: "1.0.0", mcpServers }),
      }),
      ...pipedPrompt(options),
    },
  };
}
