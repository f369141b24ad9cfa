import { type Document, isAlias, isMap, isNode, isScalar, isSeq, type Scalar } from "yaml";
import type * as z from "zod";

/** The parts of zod's schema definitions that say what may stand where. */
interface Definition {
  type: string;
  innerType?: z.ZodType;
  in?: z.ZodType;
  out?: z.ZodType;
  shape?: Record<string, z.ZodType>;
  element?: z.ZodType;
  valueType?: z.ZodType;
  entries?: Record<string, unknown>;
  values?: unknown[];
}

/**
 * A YAML node's value as the schema spells it: keys and choices in its letter case, and no keys
 * without a value.
 */
export function conform(
  written: unknown,
  schema: z.ZodType | undefined,
  document: Document,
): unknown {
  const node = isAlias(written) ? written.resolve(document) : written;
  const definition = definitionOf(schema);
  if (!isNode(node)) return null;
  // Whether one value may stand for a list of one is for the schema to say.
  if (definition?.element) {
    const item = (one: unknown): unknown => conform(one, definition.element, document);
    return isSeq(node) ? node.items.map(item) : item(node);
  }
  if (isScalar(node)) return conformScalar(node, definition);
  if (!isMap(node) || !(definition?.shape ?? definition?.valueType)) return node.toJS(document);
  const entries = node.items.map(({ key, value }) => {
    const known = respell(String(key), definition.shape);
    // A key that is given in both spellings is not respelt, so that neither silently wins.
    const name = node.has(known) ? String(key) : known;
    return [name, conform(value, childSchema(schema, name), document)];
  });
  return Object.fromEntries(entries.filter(([, value]) => value !== null));
}

/** The keys that may stand at `path`. */
export function keysAt(schema: z.ZodType, path: readonly PropertyKey[]): string[] {
  return Object.keys(definitionOf(path.reduce(childSchema, schema))?.shape ?? {});
}

function conformScalar(
  { value, source = "" }: Scalar,
  definition: Definition | undefined,
): unknown {
  if (value === null || !definition) return value;
  // Keep the text as it was written. As a number, the version 1.10 would become 1.1.
  if (definition.type === "string") return typeof value === "string" ? value : source;
  if (typeof value !== "string") return value;
  if (definition.type === "boolean") {
    if (/^(true|yes|on)$/i.test(value)) return true;
    if (/^(false|no|off)$/i.test(value)) return false;
  }
  return (
    definition.values?.find((literal) => String(literal) === value) ??
    respell(value, definition.entries)
  );
}

/** A schema's definition, below wrappers such as `optional`, `default` and `pipe`. */
function definitionOf(schema: z.ZodType | undefined): Definition | undefined {
  const definition = schema?.def as Definition | undefined;
  if (definition?.innerType) return definitionOf(definition.innerType);
  if (definition?.in?.type === "transform") return definitionOf(definition.out);
  if (definition?.in) return definitionOf(definition.in);
  return definition;
}

function childSchema(schema: z.ZodType | undefined, key: PropertyKey): z.ZodType | undefined {
  const definition = definitionOf(schema);
  return definition?.shape?.[String(key)] ?? definition?.element ?? definition?.valueType;
}

function respell(word: string, known: object = {}): string {
  return (
    Object.keys(known).find((candidate) => candidate.toLowerCase() === word.toLowerCase()) ?? word
  );
}
