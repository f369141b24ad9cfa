import { usageError } from "../../common/errors.ts";
import { INSIDE } from "../../common/inside.ts";
import {
  argsIf,
  flagValues,
  hasFlag,
  nestedSandboxError,
  promptArgs,
  splitSubcommand,
  valueArgs,
  words,
} from "../shared/arguments.ts";
import { isVersionBefore } from "../shared/versions.ts";
import type { Launch, LaunchOptions } from "../types.ts";
import { CODEX_LOGIN, LOGIN_SETTINGS } from "./login.ts";
import { mcpArguments } from "./mcp.ts";

/** The earliest version that is known to take `--no-daemon`. */
const FIRST_WITH_DAEMON = "0.177.0";
const FULL_ACCESS = "danger-full-access";
const BYPASS = "--dangerously-bypass-approvals-and-sandbox";

/** Subcommands that hold a conversation with no terminal. */
const HEADLESS_SESSIONS = ["exec", "e", "review"];
/** Subcommands that hold conversations for a client of their own. */
const SERVERS = ["app-server", "mcp-server"];
const UTILITIES = words(`
  a agents apply archive cloud completion debug delete doctor exec-server features help login
  logout mcp migrate-nfs-db migrate-rollouts plugin queue remote-control sandbox unarchive update
`);
const SWITCHES = [BYPASS, "--search", "--strict-config", "--no-daemon", "--no-alt-screen"];

/**
 * Starts Codex. `resume` and `fork` need no case of their own: the TUI and `exec` both have them.
 */
export function launchCodex(options: LaunchOptions): Launch {
  const { version, prompt, model, provider, args } = options;
  const { subcommand = "", rest } = splitSubcommand(
    args,
    [...HEADLESS_SESSIONS, ...SERVERS, ...UTILITIES],
    SWITCHES,
  );
  const env: Record<string, string> = {};
  if (provider !== CODEX_LOGIN.provider) env.OPENAI_API_KEY = INSIDE.placeholderKey;
  if (UTILITIES.includes(subcommand)) return { args: [...connectionArgs(options), ...args], env };

  const isServer = SERVERS.includes(subcommand);
  const isExec = !isServer && (options.headless || HEADLESS_SESSIONS.includes(subcommand));
  const isTui = !isServer && !isExec;
  if (isTui && model) env.SANDBOX_KEEP_MODEL = "1";
  const profile = profileIn(args);
  if (profile !== undefined) env.SANDBOX_CODEX_PROFILE = profile;

  const own = [
    ...permissionArgs(options, isExec),
    ...trustArgs(options),
    ...connectionArgs(options),
  ];
  if (isServer) {
    const modelArgs = argsIf(model !== undefined, "-c", `model=${JSON.stringify(model)}`);
    return { args: [subcommand, ...own, ...modelArgs, ...rest], env };
  }
  return {
    args: [
      ...argsIf(isExec, "exec", "--skip-git-repo-check"),
      // A shared background server would belong to whichever run started it.
      ...argsIf(isTui && !isVersionBefore(version, FIRST_WITH_DAEMON), "--no-daemon"),
      ...own,
      ...valueArgs("--model", model),
      ...argsIf(subcommand === "review", "review"),
      ...rest,
      ...promptArgs(prompt),
    ],
    env,
  };
}

/**
 * Switches off Codex's own sandbox, which cannot start inside ours, and its prompts unless the user
 * has a say on those. Throws where the user asks for what cannot hold. The launcher checks a
 * profile.
 */
function permissionArgs(options: LaunchOptions, isExec: boolean): string[] {
  const { args } = options;
  const modes = [
    ...flagValues(args, "--sandbox", "-s"),
    ...configValues(args, /(^|\.)sandbox_mode$/),
  ];
  const mode = modes.find((name) => name !== FULL_ACCESS);
  if (mode !== undefined) throw nestedSandboxError("Codex", `The mode "${mode}"`);
  const permissions = configValues(args, /(^|\.)default_permissions$/);
  if (permissions.some((name) => name !== `:${FULL_ACCESS}`)) {
    throw nestedSandboxError("Codex", "default_permissions");
  }
  for (const flag of ["--approve-for-me", "--full-auto"]) {
    if (hasFlag(args, flag)) throw nestedSandboxError("Codex", flag);
  }

  const policies = [
    ...flagValues(args, "--ask-for-approval", "-a"),
    ...configValues(args, /(^|\.)approval_policy(\.|$)/),
  ];
  if (isExec && policies.some((policy) => policy !== "never")) {
    throw usageError(
      "A headless Codex never asks, so it would ignore this approval policy.",
      "Run it on a terminal, without -p.",
    );
  }
  const keepsPrompts = options.safe || policies.length > 0 || profileIn(args) !== undefined;
  return [
    ...argsIf(permissions.length === 0, "-c", `sandbox_mode="${FULL_ACCESS}"`),
    ...argsIf(!keepsPrompts, "-c", 'approval_policy="never"'),
  ];
}

/** The profile that the user names. Older versions also take it as `-c profile=NAME`. */
function profileIn(args: string[]): string | undefined {
  return [...configValues(args, /^profile$/), ...flagValues(args, "--profile", "-p")].at(-1);
}

/** The values that `-c KEY=VALUE` gives to matching keys, without their quotes. */
function configValues(args: string[], key: RegExp): string[] {
  const unquoted = (text: string): string => text.replace(/["']/g, "").trim();
  return flagValues(args, "--config", "-c").flatMap((setting) => {
    const [name = "", ...value] = setting.split("=");
    return key.test(unquoted(name)) ? unquoted(value.join("=")) : [];
  });
}

/** Answers its trust dialog. Only in an untrusted project does 0.177.4 ask before commands. */
function trustArgs({ project, safe }: LaunchOptions): string[] {
  const trust = safe ? "untrusted" : "trusted";
  // A JSON string is a TOML string too.
  return ["-c", `projects={${JSON.stringify(project)}={trust_level="${trust}"}}`];
}

/** Tells it of the login and the approved MCP servers. */
function connectionArgs({ provider, mcpServers = {} }: LaunchOptions): string[] {
  const settings = provider === CODEX_LOGIN.provider ? LOGIN_SETTINGS : [];
  return [
    ...settings.flatMap((setting) => ["-c", setting]),
    ...mcpArguments(Object.keys(mcpServers)),
  ];
}
