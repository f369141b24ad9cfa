import { packagePath } from "../../common/paths.ts";
import { npmDownload } from "../shared/downloads.ts";
import { parsePluginEvent, pluginReply } from "../shared/plugin-dialect.ts";
import {
  ANTHROPIC,
  chatService,
  GEMINI,
  MISTRAL,
  OPENAI_CHAT,
  OPENROUTER,
} from "../shared/providers.ts";
import type { Harness } from "../types.ts";
import { launchOpenCode } from "./launch.ts";
import lock from "./lock.json" with { type: "json" };
import { probes } from "./probes.ts";
import { tools } from "./tools.ts";

/** The baseline build also runs on processors, and under emulators, that lack AVX2. */
const PLATFORMS = { x64: "x64-baseline", arm64: "arm64" };
const ZEN = chatService("opencode", "OPENCODE", "https://opencode.ai/zen/v1");

export const opencode: Harness = {
  name: "opencode",
  title: "OpenCode",
  pin: "1.18.31",
  recipe: {
    folder: packagePath("harnesses/opencode"),
    npmPackage: "opencode-ai",
    downloads: (version, architecture) =>
      npmDownload("opencode.tgz", `opencode-linux-${PLATFORMS[architecture]}@${version}`, lock),
  },
  command: "/usr/local/bin/opencode",
  launch: launchOpenCode,
  resumeArgs: (id) => ["--session", id],
  providers: [ANTHROPIC, OPENAI_CHAT, GEMINI, OPENROUTER, MISTRAL, ZEN],
  tools,
  hooks: {
    configFile: "/etc/opencode/opencode.json",
    tier: "user",
    requiredEvents: ["loaded", "before", "after"],
    parse: parsePluginEvent,
    reply: pluginReply,
  },
  probes,
  personal: {
    instructions: ".config/opencode/AGENTS.md",
    shared: [
      ".config/opencode/skills",
      ".config/opencode/commands",
      ".config/opencode/agents",
      ".agents/skills",
    ],
  },
};
