import { statSync } from "node:fs";
import { messageOf, usageError } from "../../common/errors.ts";
import { readTextIfPresent } from "../../common/files.ts";
import { VARIABLE_NAME } from "../../config/run.ts";

/** A variable for inside. With no value, the host's is meant. */
export type Assignment = readonly [name: string, value: string | undefined];

const MAX_BYTES = 2 ** 20;
const ESCAPES: Readonly<Record<string, string>> = {
  n: "\n",
  r: "\r",
  '"': '"',
  "\\": "\\",
  $: "$",
};

export function readEnvFile(file: string): Assignment[] {
  let text: string | undefined;
  try {
    if ((statSync(file, { throwIfNoEntry: false })?.size ?? 0) > MAX_BYTES)
      throw new Error("it is larger than 1 MB");
    text = readTextIfPresent(file);
  } catch (error) {
    throw usageError(`Cannot read the env file ${file}: ${messageOf(error)}`);
  }
  if (text === undefined) throw usageError(`The env file ${file} does not exist.`);
  if (text.includes("\0"))
    throw usageError(`The env file ${file} is not UTF-8 text.`, "Save it as UTF-8.");
  return parseEnvFile(text, file);
}

/**
 * Reads both Docker's form and dotenv's: comments, `export`, quotes and values over several lines.
 * Nothing is expanded. An error gives the line's number and never its text, which may be a secret.
 */
export function parseEnvFile(source: string, file: string): Assignment[] {
  const text = `${source.replace(/\r\n?/g, "\n")}\n`;
  const assignments: Assignment[] = [];
  let at = 0;
  const take = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = at;
    const match = pattern.exec(text);
    at += match?.[0].length ?? 0;
    return match;
  };
  const fail = (problem: string): never => {
    throw usageError(`${file}:${text.slice(0, at).split("\n").length}: ${problem}`);
  };
  const endOfLine = (): boolean => take(/[^\S\n]*(?:#[^\n]*)?\n/y) !== null;

  function value(): string {
    if (!take(/[^\S\n]*(?=["'])/y))
      return (take(/[^\n]*/y)?.[0] ?? "").replace(/\s#[^\n]*/, "").trim();
    const [, single, double] =
      take(/'([^']*)'|"((?:[^"\\]|\\[\s\S])*)"/y) ?? fail("this quote is never closed.");
    return single ?? (double ?? "").replace(/\\(.)/g, (whole, letter) => ESCAPES[letter] ?? whole);
  }

  while (at < text.length) {
    if (endOfLine()) continue;
    const [, name = "", equals] = take(/[^\S\n]*(?:export[^\S\n]+)?([^\s=]*)[^\S\n]*(=?)/iy) ?? [];
    if (!VARIABLE_NAME.test(name)) fail("expected NAME=VALUE.");
    assignments.push([name, equals ? value() : undefined]);
    if (!endOfLine())
      fail(equals ? "there is text after the closing quote." : "expected NAME=VALUE.");
  }
  return assignments;
}
