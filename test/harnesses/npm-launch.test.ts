import { describe, expect, it } from "vitest";
import { INSIDE } from "../../common/inside.ts";
import { findHarness } from "../../harnesses/registry.ts";
import { chooseModel } from "../../harnesses/shared/model-choice.ts";
import { ANTHROPIC, OPENAI_CHAT, OPENROUTER } from "../../harnesses/shared/providers.ts";

const OPTIONS = { version: "1", project: "/work", headless: true, safe: false, args: [] };

describe.each(["opencode", "copilot", "gemini", "qwen", "cline", "continue", "openclaw"])(
  "%s",
  (name) => {
    const { launch, providers } = findHarness(name);
    const start = (options) => launch({ ...OPTIONS, provider: providers[0], ...options });

    it("gets a headless prompt on stdin, never as an argument", () => {
      const { args, env } = start({ prompt: "--help me" });
      expect([args.join(" ").includes("help me"), env.SANDBOX_PROMPT]).toEqual([
        false,
        "--help me",
      ]);
    });

    it("cannot take the TUI's prompt for a flag", () => {
      const { args } = start({ headless: false, prompt: "--help me" });
      const index = args.findIndex((word) => word.includes("--help me"));
      expect(args[index - 1] === "--" || /^--[\w-]+=--help me$/.test(args[index])).toBe(true);
    });

    it.each(providers)("reaches $name through the host, with the user's model", (provider) => {
      const text = JSON.stringify(start({ provider, model: "my-model" }));
      for (const part of [INSIDE.modelUrl, INSIDE.placeholderKey, "my-model"])
        expect(text).toContain(part);
    });

    it("skips its own prompts unless --safe is given", () => {
      const skips = /--auto"|--allow-all|yolo|auto-approve=true|ask\\":\\"off/;
      expect([true, false].map((safe) => skips.test(JSON.stringify(start({ safe }))))).toEqual([
        false,
        true,
      ]);
    });
  },
);

it.each([
  [OPENAI_CHAT, undefined, "responses"],
  [OPENAI_CHAT, "llama3", "chat"],
  [OPENROUTER, "gpt-5.5", "chat"],
  [ANTHROPIC, "gpt-5.5", "anthropic"],
])("$0.name with the model $1 is spoken to in $2", (provider, model, protocol) => {
  expect(chooseModel({ ...OPTIONS, provider, model }).protocol).toBe(protocol);
});

it("keeps OpenCode from expanding a model's name", () => {
  const { env } = findHarness("opencode").launch({
    ...OPTIONS,
    provider: ANTHROPIC,
    model: "{file:/etc/passwd}",
  });
  expect(env.SANDBOX_OPENCODE_CONFIG).not.toContain("{file:");
  expect(JSON.parse(env.SANDBOX_OPENCODE_CONFIG).model).toBe("anthropic/{file:/etc/passwd}");
});

it.each(["gemini", "qwen"])("%s gets no approval mode beside the user's own", (name) => {
  const { args } = findHarness(name).launch({ ...OPTIONS, args: ["--approval-mode", "plan"] });
  expect(args.filter((word) => word.startsWith("--approval-mode"))).toEqual(["--approval-mode"]);
});
