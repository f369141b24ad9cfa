import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument, visit } from "yaml";
import type * as z from "zod";
import { conform, keysAt } from "./conform.ts";
import { messageOf, usageError } from "./errors.ts";
import { closest } from "./text.ts";

type Fail = (offset: number, problem: string) => never;

const KINDS: Readonly<Record<string, string>> = {
  array: "a list, as in [a, b]",
  boolean: "true or false",
  object: "lines of the form `key: value`",
  record: "lines of the form `key: value`",
  string: "text",
  number: "a number",
};

/**
 * Parses a YAML (or JSON) file that a person wrote. An empty file or an empty value counts as unset, and the letter
 * case of keys and choices is ignored. An error names the file, the line and, for a misspelt key, the right one.
 */
export function parseYaml<Schema extends z.ZodType>(
  text: string,
  schema: Schema,
  file: string,
): z.output<Schema> {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, logLevel: "error" });
  const fail: Fail = (offset, problem) => {
    throw usageError(`${file}:${lineCounter.linePos(offset).line}: ${problem}`);
  };
  if (text.includes("\0")) fail(0, "this is not UTF-8 text. Save it as UTF-8.");
  checkSyntax(document, fail);

  const result = schema.safeParse(conform(document.contents, schema, document) ?? {}, {
    error: plainWords,
  });
  if (result.success) return result.data;
  // A misspelt key also shows as a missing one, which would hide the cause.
  const { issues } = result.error;
  const issue =
    issues.find(({ code }) => code === "unrecognized_keys") ?? (issues[0] as z.core.$ZodIssue);
  if (issue.code !== "unrecognized_keys") {
    const subject = issue.path.length > 0 ? `${issue.path.join(".")}: ` : "";
    return fail(offsetOf(document.contents, issue.path), `${subject}${issue.message}`);
  }
  const [key = ""] = issue.keys;
  const path = [...issue.path, key];
  const known = keysAt(schema, issue.path);
  const guess = closest(key, known);
  const hint = guess ? `Did you mean "${guess}"?` : `Known keys: ${known.join(", ")}.`;
  return fail(offsetOf(document.contents, path), `unknown key "${path.join(".")}". ${hint}`);
}

function checkSyntax(document: Document, fail: Fail): void {
  const [error] = document.errors;
  if (error)
    fail(
      error.pos[0],
      `bad YAML: ${error.code === "MULTIPLE_DOCS" ? "a second document" : error.message}`,
    );
  try {
    // This also refuses aliases that multiply without bound.
    document.toJS();
  } catch (cause) {
    visit(document, {
      Alias(_, alias) {
        if (!alias.resolve(document))
          fail(alias.range?.[0] ?? 0, `bad YAML: put quotes around *${alias.source}`);
      },
    });
    fail(0, `bad YAML: ${messageOf(cause)}`);
  }
}

/** For the faults that a schema has no words of its own for. */
function plainWords(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === "invalid_key") return issue.issues[0]?.message;
  if (issue.code === "invalid_value") return `expected ${issue.values.join(" or ")}`;
  if (issue.code !== "invalid_type") return undefined;
  return issue.input === undefined
    ? "it is missing"
    : `expected ${KINDS[issue.expected] ?? issue.expected}`;
}

/** Where the deepest part of `path` that the file has begins. */
function offsetOf(node: unknown, [key, ...rest]: PropertyKey[]): number {
  if (!isNode(node)) return 0;
  const here = node.range?.[0] ?? 0;
  if (key === undefined || !("items" in node)) return here;
  if (!isMap(node)) return offsetOf(node.items[Number(key)], rest) || here;
  const name = String(key).toLowerCase();
  const pair = node.items.findLast(
    (item) => isScalar(item.key) && String(item.key.value).toLowerCase() === name,
  );
  return (rest.length > 0 && offsetOf(pair?.value, rest)) || offsetOf(pair?.key, []) || here;
}
