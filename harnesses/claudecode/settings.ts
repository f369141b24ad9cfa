import { INSIDE } from "../../common/inside.ts";
import { MCP_STARTER } from "../shared/mcp-starter.ts";
import { PROXY_ADDRESSES } from "./providers.ts";

export const SETTINGS_FILE = "/etc/claude-code/managed-settings.json";

/** With `args`, no shell starts the hook, so CLAUDE_CODE_SHELL_PREFIX cannot wrap it. */
function hook(args: string[], extra: object = {}): object[] {
  return [
    { hooks: [{ type: "command", command: `${INSIDE.tools}/hook`, args, timeout: 60, ...extra }] },
  ];
}

const NOTIFIED = ["SessionStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "Stop"];

/** The managed settings. 2.1.156 silently drops the whole file for one value of the wrong type. */
export const CLAUDE_SETTINGS = {
  hooks: {
    // `onFailure` blocks the call when the hook is killed or hangs. Older versions ignore it.
    PreToolUse: hook(["PreToolUse"], { onFailure: "block" }),
    ...Object.fromEntries(NOTIFIED.map((event) => [event, hook([event, "notify"])])),
  },
  // A project's hook could rewrite a call after ours has passed it.
  allowManagedHooksOnly: true,
  // A project's .mcp.json starts programs with no tool call.
  allowManagedMcpServersOnly: true,
  allowedMcpServers: [{ serverCommand: [MCP_STARTER] }],
  // So does each of these.
  apiKeyHelper: "",
  awsAuthRefresh: "",
  awsCredentialExport: "",
  gcpAuthRefresh: "",
  otelHeadersHelper: "",
  // Its own sandbox cannot start inside ours.
  sandbox: { enabled: false },
  skipDangerousModePermissionPrompt: true,
  // Before each fetch it would ask the vendor's API host directly, which the network policy
  // refuses.
  skipWebFetchPreflight: true,
  // These beat the `env` of user and project settings.
  env: {
    // Bare mode skips hooks.
    CLAUDE_CODE_SIMPLE: "0",
    // These run a project's code around or in place of the command that the guard judged.
    CLAUDE_CODE_SHELL_PREFIX: "",
    CLAUDE_CODE_SHELL: "/bin/bash",
    SHELL: "/bin/bash",
    BASH_ENV: "",
    ENV: "",
    LD_PRELOAD: "",
    LD_AUDIT: "",
    NODE_OPTIONS: "",
    // A project could send the model traffic past the host's proxy.
    ...PROXY_ADDRESSES,
  },
};
