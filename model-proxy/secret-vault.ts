import { createHash } from "node:crypto";
import { INSIDE } from "../common/inside.ts";
import { mapStrings, stringsOf } from "../guard/strings.ts";
import { replaceTokens } from "../guard/tokens.ts";

/** It says what it is, so that a model does not take a leaked key for one that was removed. */
const PREFIX = "SECRET_HIDDEN_BY_SANDBOX";
/** A whole placeholder, or the start of one that was cut off or mistyped. */
const PLACEHOLDER = new RegExp(`${PREFIX}(?:_[0-9a-f]{0,16})?`, "g");

/** The oldest placeholders are forgotten past this many. */
const MAX_PLACEHOLDERS = 50_000;
/** How many of the latest tokens are also searched for by value. */
const MAX_RECENT = 1000;

const SECRET_VARIABLE =
  /(?:^|_)(?:TOKEN|SECRET|PASS(?:WORD|WD|PHRASE)?|PAT|CREDENTIALS?|(?:API)?KEY)$/i;
const URL_PASSWORD = /^[\w+]+:\/\/[^\s:/@]*:([^\s/@]+)@/;
const MIN_VARIABLE_LENGTH = 12;

/**
 * The secrets that one run keeps from the model, each with its placeholder. A placeholder is a hash
 * of its secret alone, so it is the same in every request and run, and nothing has to be stored.
 */
export class SecretVault {
  readonly #secretByPlaceholder = new Map<string, string>();
  /** These are hidden in any context, even one in which their format would not be recognised. */
  readonly #variableValues = new Set<string>();
  readonly #recent = new Set<string>();
  /** Text of a placeholder's form that a tool really printed, and that stands for nothing. */
  readonly #literals = new Set<string>();

  /** Learns the values of those variables in the sandbox that hold a secret, in any format. */
  addVariables(env: Readonly<Record<string, string>>): void {
    for (const [name, value] of Object.entries(env)) {
      const secret = SECRET_VARIABLE.test(name) ? value : URL_PASSWORD.exec(value)?.[1];
      if (!secret || !isDistinctive(secret)) continue;
      // Some protocols carry a call's arguments as JSON inside a string.
      this.#variableValues.add(secret).add(JSON.stringify(secret).slice(1, -1));
    }
  }

  /** `text` with a placeholder in place of each secret. */
  hide(text: string): string {
    let hidden = text;
    for (const value of this.#variableValues) hidden = this.#hideValue(hidden, value);
    hidden = replaceTokens(hidden, (token) => {
      addLatest(this.#recent, token, MAX_RECENT);
      return this.#placeholderFor(token);
    });
    for (const token of this.#recent) hidden = this.#hideValue(hidden, token);
    return hidden;
  }

  /** A copy of a JSON value with each known placeholder turned back into its secret. */
  restore<Value>(value: Value): Value {
    const restoreOne = (placeholder: string): string => {
      const secret = this.#secretByPlaceholder.get(placeholder);
      if (secret === undefined) return placeholder;
      addLatest(this.#recent, secret, MAX_RECENT);
      return secret;
    };
    return mapStrings(value, (text) => text.replace(PLACEHOLDER, restoreOne)) as Value;
  }

  /** The known secrets that occur in a JSON value. */
  secretsIn(value: unknown): string[] {
    const secrets = [...this.#variableValues, ...this.#recent];
    if (secrets.length === 0) return [];
    const text = stringsOf(value).join("\n");
    return secrets.filter((secret) => text.includes(secret));
  }

  /** Whether a JSON value holds a placeholder, whole or in part, that is not a file's real text. */
  hasPlaceholder(value: unknown): boolean {
    const found = stringsOf(value).flatMap((text) => text.match(PLACEHOLDER) ?? []);
    return found.some((placeholder) => !this.#literals.has(placeholder));
  }

  /** Takes what a tool printed, before anything in it was hidden. */
  noteLiterals(output: string): void {
    for (const text of output.match(PLACEHOLDER) ?? []) {
      if (!this.#secretByPlaceholder.has(text)) addLatest(this.#literals, text, MAX_RECENT);
    }
  }

  #hideValue(text: string, secret: string): string {
    return text.includes(secret) ? text.replaceAll(secret, this.#placeholderFor(secret)) : text;
  }

  #placeholderFor(secret: string): string {
    const digest = createHash("sha256").update(`sandbox placeholder\0${secret}`).digest("hex");
    const placeholder = `${PREFIX}_${digest.slice(0, 16)}`;
    this.#secretByPlaceholder.set(placeholder, secret);
    dropOldest(this.#secretByPlaceholder, MAX_PLACEHOLDERS);
    return placeholder;
  }
}

/** Whether a value is unlike a word, a path, an address or a number, which occur in plain code. */
function isDistinctive(value: string): boolean {
  if (value.length < MIN_VARIABLE_LENGTH || value === INSIDE.placeholderKey) return false;
  return !/^[a-z_.-]+$|^[A-Z_]+$|^\d+$|^(?:[~.]?\/|https?:\/\/)[\w./-]*$|\n/.test(value);
}

function addLatest(set: Set<string>, item: string, limit: number): void {
  set.delete(item);
  set.add(item);
  dropOldest(set, limit);
}

function dropOldest(collection: Set<string> | Map<string, string>, limit: number): void {
  if (collection.size <= limit) return;
  const [oldest = ""] = collection.keys();
  collection.delete(oldest);
}
