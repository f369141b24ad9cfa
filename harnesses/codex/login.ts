import type { Login } from "../shared/personal.ts";
import { OPENAI_RESPONSES } from "../shared/providers.ts";

/** Its sign-in with a ChatGPT plan. */
export const LOGIN: Login = {
  file: ".codex/auth.json",
  provider: {
    ...OPENAI_RESPONSES,
    name: "chatgpt",
    defaultBaseUrl: "https://chatgpt.com/backend-api/codex",
    credentials: [],
  },
  hosts: ["auth.openai.com"],
  how: "choose the device code, since no browser can reach the sandbox",
};
