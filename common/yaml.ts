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
 * Parses a YAML (or JSON) file that a person wrote. An empty file or an empty value counts as
 * unset, and the letter case of keys and choices is ignored. An error names the file, the line and,
 * for a misspelt key, the right one.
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
  const { path, problem } = describeIssues(result.error.issues, schema);
  return fail(offsetOf(document.contents, path), problem);
}

/** Picks the one fault to report. A misspelt key comes first, since it also shows as missing. */
function describeIssues(
  issues: z.core.$ZodIssue[],
  schema: z.ZodType,
): { path: PropertyKey[]; problem: string } {
  const unknown = issues.find((issue) => issue.code === "unrecognized_keys");
  if (!unknown) {
    const { path, message } = issues[0] as z.core.$ZodIssue;
    if (path.length === 0) return { path, problem: message };
    return { path, problem: `${path.join(".")}: ${message}` };
  }
  const [key = ""] = unknown.keys;
  const path = [...unknown.path, key];
  const known = keysAt(schema, unknown.path);
  const guess = closest(key, known);
  const hint = guess ? `Did you mean "${guess}"?` : `Known keys: ${known.join(", ")}.`;
  return { path, problem: `unknown key "${path.join(".")}". ${hint}` };
}

function checkSyntax(document: Document, fail: Fail): void {
  const [error] = document.errors;
  if (error?.code === "MULTIPLE_DOCS") fail(error.pos[0], "bad YAML: a second document");
  if (error) fail(error.pos[0], `bad YAML: ${error.message}`);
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

/** Words the faults that a schema has no words of its own for. */
function plainWords(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === "invalid_key") return issue.issues[0]?.message;
  if (issue.code === "invalid_value") return `expected ${issue.values.join(" or ")}`;
  if (issue.code !== "invalid_type") return undefined;
  if (issue.input === undefined) return "it is missing";
  return `expected ${KINDS[issue.expected] ?? issue.expected}`;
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
  const deeper = rest.length > 0 ? offsetOf(pair?.value, rest) : 0;
  return deeper || offsetOf(pair?.key, []) || here;
}
