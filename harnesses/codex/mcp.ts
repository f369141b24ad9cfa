import { usageError } from "../../common/errors.ts";
import { mcpStarterFor } from "../shared/mcp-starter.ts";

/** As many as requirements.toml lists. */
const SLOTS = 16;

/** Puts each approved server in a slot of the allow-list. */
export function mcpArguments(names: string[]): string[] {
  if (names.length > SLOTS) {
    throw usageError(`Codex takes at most ${SLOTS} MCP servers, and ${names.length} are approved.`);
  }
  return names.flatMap((name, index) => {
    const { command, env } = mcpStarterFor(name);
    // A JSON string is a TOML string too.
    const variables = Object.entries(env).map(([key, value]) => `${key}=${JSON.stringify(value)}`);
    return ["-c", `mcp_servers.approved${index + 1}={command="${command}",env={${variables}}}`];
  });
}

/** The user's name for the server in a slot. */
export function serverInSlot(slot: string, names: string[]): string {
  return names.find((_, index) => slot === `approved${index + 1}`) ?? slot;
}
