import { INSIDE } from "../../common/inside.ts";
import { packagePath } from "../../common/paths.ts";
import { argsIf, skipsPrompts, tuiPrompt, valueArgs } from "../shared/arguments.ts";
import { archiveDownload } from "../shared/downloads.ts";
import { chooseModel } from "../shared/model-choice.ts";
import { pipedPrompt } from "../shared/piped-prompt.ts";
import { ANTHROPIC, OPENAI_CHAT, OPENROUTER } from "../shared/providers.ts";
import { describeByArgumentNames } from "../shared/usual-tools.ts";
import type { Harness, Launch, LaunchOptions } from "../types.ts";

const RELEASES = "https://github.com/JetBrains/junie/releases/download";
const PLATFORMS = { x64: "linux-amd64", arm64: "linux-aarch64" };

/** Junie's name for each protocol, and the rest of the endpoint's address. */
const CLIENTS = new Map([
  ["chat", ["OpenAICompletion", "/chat/completions"]],
  ["responses", ["OpenAIResponses", "/responses"]],
  ["anthropic", ["Anthropic", "/v1/messages"]],
]);

/**
 * Judged on the wire: only its early-access builds have hooks. A model profile needs no JetBrains
 * account.
 */
export const junie: Harness = {
  name: "junie",
  title: "Junie",
  pin: "3110.7.0",
  recipe: {
    folder: packagePath("harnesses/junie"),
    // This package only downloads the archive. Its versions are the build numbers, with ".0" added.
    npmPackage: "@jetbrains/junie",
    downloads(version, architecture) {
      const build = version.replace(/\.0$/, "");
      return archiveDownload(
        "junie.zip",
        `${RELEASES}/${build}/junie-release-${build}-${PLATFORMS[architecture]}.zip`,
      );
    },
  },
  command: "/usr/local/bin/junie",
  launch,
  providers: [ANTHROPIC, OPENAI_CHAT, OPENROUTER],
  tools: {
    describe: (name, input) =>
      name.startsWith("mcp_")
        ? [{ kind: "mcp", server: "unknown", tool: name.slice(4) }]
        : describeByArgumentNames(name, input),
  },
  personal: { instructions: ".junie/AGENTS.md", shared: [".junie/skills", ".junie/commands"] },
  probes: { startSeconds: 15 },
};

function launch(options: LaunchOptions): Launch {
  const { headless, args, mcpServers = {} } = options;
  const { protocol, model, baseUrl } = chooseModel(options);
  const [apiType, path] = CLIENTS.get(protocol) ?? [];
  return {
    args: [
      // Headless, it never asks.
      ...argsIf(!headless && skipsPrompts(options, ["--plan"]), "--brave"),
      ...args,
      ...valueArgs("--prompt", tuiPrompt(options)),
    ],
    env: {
      SANDBOX_JUNIE_MODEL: JSON.stringify({
        id: model,
        apiType,
        baseUrl: baseUrl + path,
        apiKey: INSIDE.placeholderKey,
      }),
      SANDBOX_JUNIE_MCP: JSON.stringify({ mcpServers }),
      ...pipedPrompt(options),
    },
  };
}
