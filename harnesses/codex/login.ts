import { INSIDE } from "../../common/inside.ts";
import type { Login } from "../shared/personal.ts";
import { OPENAI_RESPONSES } from "../shared/providers.ts";

const CHATGPT = "https://chatgpt.com";

/** Its sign-in with a ChatGPT plan. */
export const CODEX_LOGIN: Login = {
  file: ".codex/auth.json",
  provider: {
    ...OPENAI_RESPONSES,
    name: "chatgpt",
    defaultBaseUrl: `${CHATGPT}/backend-api/codex`,
    credentials: [],
    headerVariables: [],
    // The host itself is not allowed, since its other paths would lead round the wire gate.
    accountPages: [
      { path: "/backend-api/wham/accounts/check", rewrite: nameBackend },
      { path: "/backend-api/wham/config/bundle" },
      { path: "/backend-api/wham/usage" },
    ],
  },
  hosts: ["auth.openai.com"],
  how: "choose the device code, since no browser can reach the sandbox",
};

/** The `-c` settings of a run with that login. */
export const LOGIN_SETTINGS = [
  "model_providers.sandbox.requires_openai_auth=true",
  // The model port under its other name. Given the model's own origin, Codex would send its model
  // requests straight to the account's backend.
  `chatgpt_base_url="http://localhost:${INSIDE.ports.model}/backend-api"`,
];

/** Where an account names no backend, Codex takes `chatgpt_base_url` for it, and demands HTTPS. */
function nameBackend(accounts: string): string {
  return accounts.replace(/("workspace_backend_origin"\s*:\s*)"NO_CONSTRAINT"/g, `$1"${CHATGPT}"`);
}
