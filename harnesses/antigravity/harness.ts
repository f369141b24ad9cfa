import { packagePath } from "../../common/paths.ts";
import { GEMINI, variablesFor } from "../shared/providers.ts";
import { type Architecture, type Download, jsonFile } from "../shared/recipe.ts";
import type { Harness, Launch, LaunchOptions } from "../types.ts";
import { HOOKS_SOURCE, hooks, SETTINGS } from "./hooks.ts";
import lock from "./lock.json" with { type: "json" };
import { probes } from "./probes.ts";
import { tools } from "./tools.ts";

const RELEASES = "https://storage.googleapis.com/antigravity-public/antigravity-cli";
const ARCHIVES = {
  x64: "linux-x64/cli_linux_x64.tar.gz",
  arm64: "linux-arm/cli_linux_arm64.tar.gz",
};

export const antigravity: Harness = {
  name: "antigravity",
  title: "Antigravity CLI",
  aliases: ["agy"],
  pin: "1.2.12",
  recipe: {
    folder: packagePath("harnesses/antigravity"),
    downloads,
    files: () => jsonFile(HOOKS_SOURCE, SETTINGS),
  },
  command: "/usr/local/bin/agy",
  launch,
  resumeArgs: (id) => ["--conversation", id],
  providers: [GEMINI],
  tools,
  personal: { instructions: ".gemini/GEMINI.md" },
  hooks,
  probes,
};

/** The address holds a build number, which the version does not give. */
function downloads(version: string, architecture: Architecture): Download[] {
  const release = new Map(Object.entries(lock)).get(version);
  const url = release && `${RELEASES}/${version}-${release.build}/${ARCHIVES[architecture]}`;
  return [{ file: "antigravity.tgz", source: { url }, integrity: release?.[architecture] }];
}

function launch({
  project,
  headless,
  prompt,
  safe,
  model,
  args,
  mcpServers = {},
}: LaunchOptions): Launch {
  return {
    args: [
      ...(safe ? [] : ["--dangerously-skip-permissions"]),
      ...(model ? [`--model=${model}`] : []),
      ...args,
      ...(headless || prompt === undefined ? [] : [`--prompt-interactive=${prompt}`]),
    ],
    env: {
      ...variablesFor(GEMINI),
      SANDBOX_AGY_SETTINGS: JSON.stringify({
        modelProvider: "gemini",
        trustedWorkspaces: [project],
      }),
      SANDBOX_AGY_MCP: JSON.stringify({ mcpServers }),
      ...(headless && { SANDBOX_PROMPT: prompt ?? "" }),
    },
  };
}
