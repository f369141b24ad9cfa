import * as z from "zod";
import {
  ANTHROPIC,
  GEMINI,
  MISTRAL,
  OPENAI_CHAT,
  OPENAI_RESPONSES,
  OPENROUTER,
} from "../shared/providers.ts";
import { RUNTIMES } from "../shared/recipe.ts";

export const CUSTOM_PROVIDERS = {
  openai: OPENAI_CHAT,
  "openai-responses": OPENAI_RESPONSES,
  anthropic: ANTHROPIC,
  gemini: GEMINI,
  openrouter: OPENROUTER,
  mistral: MISTRAL,
};

export const PLACEHOLDER = /\{\{\s*(\w+)\s*\}\}/g;
const PLACEHOLDERS = ["base_url", "api_key", "model", "provider", "project"];

export type Description = z.output<ReturnType<typeof descriptionSchema>>;

/**
 * An agent's `harness.yaml`. No key in it can leave out a check. Built on demand, since most users
 * have none.
 */
export function descriptionSchema() {
  const word = (pattern: RegExp, what: string) =>
    z.string(`expected ${what}`).regex(pattern, `not ${what}`);
  const variable = word(/^[A-Za-z_]\w*$/, "a variable's name");
  const argument = z.string().min(1);
  const list = (item: z.ZodString) => z.array(item).default([]);
  const settings = z.record(z.string(), z.unknown());

  return z.strictObject({
    /** The format's version. */
    version: z.literal(1, "expected 1, the format's version; the agent's goes in pin").default(1),
    title: word(/^\P{C}{1,40}$/u, "a short line").optional(),
    pin: word(/^\w[\w.+-]{0,60}$/, "a version"),
    runtime: z.enum(RUNTIMES).optional(),
    /** Arrives as `downloads/agent.tgz`. */
    archive: z
      .strictObject({
        url: z.url({ protocol: /^(https?|file)$/, error: "not an http, https or file URL" }),
        sha256: word(/^[\da-f]{64}$/i, "64 hexadecimal digits"),
      })
      .optional(),
    command: z.array(argument).min(1),
    providers: z
      .array(z.enum(Object.keys(CUSTOM_PROVIDERS) as (keyof typeof CUSTOM_PROVIDERS)[]))
      .min(1),
    model: z.string().optional(),
    args: z
      .strictObject({
        always: list(template()),
        headless: list(template()),
        interactive: list(template()),
        /** Left out with `--safe`. */
        no_approvals: list(template()),
        /** The user's flags that leave `no_approvals` out too. */
        permission_flags: list(word(/^-[\w-]+$/, "a flag")),
        /** With one of these, the user's arguments are the only ones. */
        subcommands: list(argument),
        /** Empty: a headless run's prompt goes to stdin. */
        prompt: list(template("prompt")),
        version: z.array(argument).default(["--version"]),
      })
      .prefault({}),
    env: z.record(variable, template()).default({}),
    /** Written at each start. A mapping is written as JSON. */
    files: z
      .record(
        word(/^~\/[^\0]*[^\0/]$/, "a file's path from ~/"),
        z.union([z.string().min(1), settings]).check(known()),
      )
      .default({}),
    refuse: z
      .strictObject({
        flags: list(word(/^-[\w-]+$/, "a flag")),
        files: list(argument),
        env: list(variable),
      })
      .prefault({}),
    /** By the tool's name, the argument that holds each thing. */
    tools: z
      .record(
        z.string(),
        z.strictObject({
          shell: argument.optional(),
          cwd: argument.optional(),
          read: argument.optional(),
          write: argument.optional(),
          content: argument.optional(),
          fetch: argument.optional(),
          /** Other arguments that the check's calls must have. */
          example: settings.default({}),
        }),
      )
      .default({}),
    /** Absent: calls are judged on the model wire. */
    hooks: z
      .strictObject({ dialect: z.enum(["claude", "exit-status", "plugin"]), file: argument })
      .optional(),
  });
}

function template(...more: string[]): z.ZodString {
  return z
    .string("expected text: put {{...}} in quotes")
    .regex(/^[^\0]*$/, "holds a NUL")
    .check(known(...more));
}

/** Refuses a value that has an unknown placeholder anywhere in it. */
function known(...more: string[]): (context: z.core.ParsePayload) => void {
  const names = [...PLACEHOLDERS, ...more];
  return ({ value, issues }) => {
    const unknown = [...JSON.stringify(value).matchAll(PLACEHOLDER)].find(
      ([, name = ""]) => !names.includes(name),
    );
    const message = `${unknown?.[0]} is not a placeholder here. Known: ${names.join(", ")}.`;
    if (unknown) issues.push({ code: "custom", input: value, message });
  };
}
