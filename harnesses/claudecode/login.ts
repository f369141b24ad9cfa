import type { Login } from "../shared/personal.ts";
import { CLAUDE_API } from "./providers.ts";

/** Its `/login`, for a Claude subscription. */
export const LOGIN: Login = {
  file: ".claude/.credentials.json",
  folderVariable: "CLAUDE_SECURESTORAGE_CONFIG_DIR",
  provider: { ...CLAUDE_API, name: "claude-login", credentials: [] },
  // The first gives out tokens, and the second says which plan they are for.
  hosts: ["platform.claude.com", "api.anthropic.com"],
  how: "type /login, open the address that it shows, and paste the code",
};
