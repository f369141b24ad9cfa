import { INSIDE } from "../../common/inside.ts";
import { packagePath } from "../../common/paths.ts";
import { npmDownload } from "../shared/downloads.ts";
import { chooseModel } from "../shared/model-choice.ts";
import { pipedPrompt } from "../shared/piped-prompt.ts";
import { ANTHROPIC, chatService, OPENAI_CHAT, OPENROUTER } from "../shared/providers.ts";
import type { Harness, Launch, LaunchOptions, Provider } from "../types.ts";
import { hooks } from "./hooks.ts";
import lock from "./lock.json" with { type: "json" };
import { probes } from "./probes.ts";
import { tools } from "./tools.ts";

/** A Copilot plan. `GH_TOKEN` is not taken: most who set it do not mean it for this. */
const GITHUB: Provider = {
  ...chatService("github-copilot", "COPILOT_API", "https://api.githubcopilot.com"),
  credentials: [{ variable: "COPILOT_GITHUB_TOKEN", header: "authorization" }],
};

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
  providers: [GITHUB, ANTHROPIC, OPENAI_CHAT, OPENROUTER],
  tools,
  hooks,
  probes,
  personal: {
    instructions: ".copilot/copilot-instructions.md",
    shared: [".copilot/skills", ".copilot/agents", ".agents/skills"],
  },
};

/** Even GitHub's own service is reached as a custom provider, so that the token stays on the host. */
function launch(options: LaunchOptions): Launch {
  const { project, headless, prompt, safe, args, mcpServers = {} } = options;
  const { service, protocol, model, baseUrl } = chooseModel(options, {
    [GITHUB.name]: "claude-sonnet-4.6",
  });
  const servers = Object.entries(mcpServers).map(([name, server]) => [
    name,
    { ...server, tools: ["*"] },
  ]);
  return {
    args: [
      ...(safe ? [] : ["--allow-all"]),
      ...(servers.length > 0
        ? [`--additional-mcp-config=${JSON.stringify({ mcpServers: Object.fromEntries(servers) })}`]
        : []),
      ...args,
      ...(headless || prompt === undefined ? [] : [`--interactive=${prompt}`]),
    ],
    env: {
      COPILOT_PROVIDER_BASE_URL: baseUrl,
      COPILOT_PROVIDER_API_KEY: INSIDE.placeholderKey,
      COPILOT_PROVIDER_TYPE: protocol === "anthropic" ? "anthropic" : "openai",
      COPILOT_PROVIDER_WIRE_API: protocol === "responses" ? "responses" : "completions",
      ...(service === GITHUB.name && {
        COPILOT_PROVIDER_HEADERS: "Copilot-Integration-Id: copilot-developer-cli",
      }),
      COPILOT_MODEL: model,
      // Answers its trust dialog.
      SANDBOX_COPILOT_STATE: JSON.stringify({ trustedFolders: [project] }),
      ...pipedPrompt(options),
    },
  };
}
