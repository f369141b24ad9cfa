import { readFileSync } from "node:fs";
import { INSIDE } from "../../common/inside.ts";
import { packagePath } from "../../common/paths.ts";
import { shellQuote } from "../../common/text.ts";
import { argsIf, hasSubcommand, skipsPrompts } from "../shared/arguments.ts";
import { claudeReply, parseClaudeEvent } from "../shared/claude-dialect.ts";
import { chooseModel } from "../shared/model-choice.ts";
import { pipedPrompt } from "../shared/piped-prompt.ts";
import { parsePluginEvent, pluginReply } from "../shared/plugin-dialect.ts";
import { statusReply } from "../shared/status-dialect.ts";
import type { Harness, Launch, LaunchOptions } from "../types.ts";
import { CUSTOM_PROVIDERS, type Description, PLACEHOLDER } from "./description.ts";
import { describedProbes, describedTools } from "./tools.ts";

const LAUNCHER = `${INSIDE.tools}/start-agent`;

const DIALECTS = {
  claude: { requiredEvents: ["PreToolUse"], parse: parseClaudeEvent, reply: claudeReply },
  "exit-status": { requiredEvents: ["PreToolUse"], parse: parseClaudeEvent, reply: statusReply },
  plugin: { requiredEvents: ["before"], parse: parsePluginEvent, reply: pluginReply },
};

/** The harness that a description stands for. It always has probes, so it is always checked. */
export function describedHarness(name: string, folder: string, description: Description): Harness {
  const { title = name, pin, runtime, archive, providers, hooks, tools } = description;
  return {
    name,
    title,
    pin,
    recipe: {
      folder,
      runtime,
      downloads(version) {
        const pinned = version === pin ? archive : undefined;
        const integrity = pinned && `sha256-${pinned.sha256.toLowerCase()}`;
        return archive ? [{ file: "agent.tgz", source: { url: pinned?.url }, integrity }] : [];
      },
      files: () => ({
        [LAUNCHER]: readFileSync(packagePath("harnesses/custom/start-agent"), "utf8"),
        [`${LAUNCHER}.settings`]: launcherSettings(description),
      }),
    },
    command: LAUNCHER,
    launch: (options) => launch(description, options),
    providers: providers.map((provider) => CUSTOM_PROVIDERS[provider]),
    tools: describedTools(tools),
    hooks: hooks && { ...DIALECTS[hooks.dialect], configFile: hooks.file, tier: "user" },
    probes: describedProbes(tools),
  };
}

function launch(
  { args, env, files, model: ownModel }: Description,
  options: LaunchOptions,
): Launch {
  const { project, headless, prompt } = options;
  const { service, model, baseUrl } = chooseModel({ ...options, model: options.model ?? ownModel });
  const values = {
    base_url: baseUrl,
    api_key: INSIDE.placeholderKey,
    provider: service,
    model,
    project,
    prompt,
  };
  const fill = (text: string): string =>
    text.replace(PLACEHOLDER, (_, name: keyof typeof values) => values[name] ?? "");
  const contents = Object.values(files).map((content) =>
    typeof content === "string"
      ? fill(content)
      : JSON.stringify(content, (_, value) => (typeof value === "string" ? fill(value) : value), 2),
  );
  const variables = {
    ...Object.fromEntries(Object.entries(env).map(([name, value]) => [name, fill(value)])),
    ...Object.fromEntries(contents.map((content, index) => [`SANDBOX_FILE_${index}`, content])),
  };
  if (hasSubcommand(options.args, args.subcommands)) return { args: options.args, env: variables };
  const own = [
    ...args.always,
    ...(headless ? args.headless : args.interactive),
    ...argsIf(skipsPrompts(options, args.permission_flags), ...args.no_approvals),
  ];
  return {
    args: [
      ...own.map(fill),
      ...options.args,
      ...argsIf(prompt !== undefined, ...args.prompt.map(fill)),
    ],
    env: args.prompt.length > 0 ? variables : { ...variables, ...pipedPrompt(options) },
  };
}

/** The arrays that `start-agent` reads. */
function launcherSettings({ command, args, files, refuse }: Description): string {
  const inside = (path: string): string => path.replace(/^~(?=\/)/, INSIDE.home);
  const arrays = {
    program: command,
    version_args: args.version,
    seeded_files: Object.keys(files).map(inside),
    refused_flags: refuse.flags,
    refused_files: refuse.files.map(inside),
    dropped_variables: refuse.env,
  };
  return Object.entries(arrays)
    .map(([name, words]) => `${name}=(${words.map(shellQuote).join(" ")})\n`)
    .join("");
}
