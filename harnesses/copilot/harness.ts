import { INSIDE } from "../../common/inside.ts";
import { packagePath } from "../../common/paths.ts";
import {
  argsIf,
  flagValues,
  hasSubcommand,
  skipsPrompts,
  tuiPrompt,
  valueArgs,
  words,
} from "../shared/arguments.ts";
import { npmDownload } from "../shared/downloads.ts";
import { chooseModel } from "../shared/model-choice.ts";
import { pipedPrompt } from "../shared/piped-prompt.ts";
import type { Harness, Launch, LaunchOptions } from "../types.ts";
import { hooks } from "./hooks.ts";
import lock from "./lock.json" with { type: "json" };
import { probes } from "./probes.ts";
import { COPILOT_PROVIDERS, GITHUB, OWN_PROVIDER } from "./providers.ts";
import { tools } from "./tools.ts";

const SUBCOMMANDS = words(`
  app completion help init instruction login lsp mcp memories plugin sessions skill update version
`);
/** Each grants less than `--allow-all`, which would make it meaningless. */
const PERMISSION_FLAGS = words(`
  --allow-all-paths --allow-all-tools --allow-all-urls --allow-tool --allow-url
  --assisted-approval --disallow-temp-dir --plan
`);

export const copilot: Harness = {
  name: "copilot",
  title: "Copilot CLI",
  pin: "1.0.88",
  recipe: {
    folder: packagePath("harnesses/copilot"),
    npmPackage: "@github/copilot",
    downloads: (version, architecture) =>
      npmDownload("copilot.tgz", `@github/copilot-linux-${architecture}@${version}`, lock),
  },
  command: "/usr/local/bin/copilot",
  launch,
  resumeArgs: (id) => [`--resume=${id}`],
  providers: COPILOT_PROVIDERS,
  tools,
  hooks,
  probes,
  personal: {
    instructions: ".copilot/copilot-instructions.md",
    shared: [".copilot/skills", ".copilot/agents", ".agents/skills"],
  },
};

/**
 * Starts Copilot. Even GitHub's own service is reached as a custom provider, so that the token
 * stays on the host.
 */
function launch(options: LaunchOptions): Launch {
  const { args, mcpServers = {} } = options;
  const env = variablesOf(options);
  if (hasSubcommand(args, SUBCOMMANDS)) return { args, env };

  const servers = Object.entries(mcpServers).map(([name, server]) => [
    name,
    { ...server, tools: ["*"] },
  ]);
  const mcpConfig = JSON.stringify({ mcpServers: Object.fromEntries(servers) });
  const hasCarefulMode = flagValues(args, "--mode").some((mode) => mode !== "autopilot");
  return {
    args: [
      ...argsIf(skipsPrompts(options, PERMISSION_FLAGS) && !hasCarefulMode, "--allow-all"),
      ...argsIf(servers.length > 0, `--additional-mcp-config=${mcpConfig}`),
      ...args,
      ...valueArgs("--interactive", tuiPrompt(options)),
    ],
    env: { ...env, ...pipedPrompt(options) },
  };
}

function variablesOf(options: LaunchOptions): Record<string, string> {
  const { project, args, settings = {} } = options;
  const model =
    flagValues(args, "--model").at(-1) ??
    options.model ??
    settings.COPILOT_MODEL ??
    settings.COPILOT_PROVIDER_MODEL_ID;
  const choice = chooseModel({ ...options, model });
  const env: Record<string, string> = {
    COPILOT_PROVIDER_BASE_URL: choice.baseUrl,
    COPILOT_PROVIDER_API_KEY: INSIDE.placeholderKey,
    COPILOT_PROVIDER_TYPE: choice.protocol === "anthropic" ? "anthropic" : "openai",
    COPILOT_PROVIDER_WIRE_API:
      settings.COPILOT_PROVIDER_WIRE_API ??
      (choice.protocol === "responses" ? "responses" : "completions"),
    // Answers its trust dialog.
    SANDBOX_COPILOT_STATE: JSON.stringify({ trustedFolders: [project] }),
  };
  if (choice.service === GITHUB.name) {
    env.COPILOT_PROVIDER_HEADERS = "Copilot-Integration-Id: copilot-developer-cli";
    // With a custom provider it has no default, so the launcher asks the plan for its own.
    if (model === undefined) return { ...env, SANDBOX_COPILOT_ASKS_FOR_MODEL: "1" };
  }
  if (choice.service === OWN_PROVIDER && model === undefined) return env;
  return { ...env, COPILOT_MODEL: choice.model };
}
