/** The parts of a JSON schema that say what value fits. */
export interface JsonSchema {
  type?: string | string[];
  properties?: Record<string, JsonSchema>;
  required?: string[];
  anyOf?: JsonSchema[];
  enum?: unknown[];
  default?: unknown;
  minimum?: number;
}

/** Harmless values for the fields that a tool requires. */
export function requiredFields({
  required = [],
  properties = {},
}: JsonSchema): Record<string, unknown> {
  return Object.fromEntries(required.map((name) => [name, valueFor(name, properties[name] ?? {})]));
}

function valueFor(name: string, schema: JsonSchema): unknown {
  const given = schema.default ?? schema.enum?.[0];
  if (given !== undefined) return given;
  switch (schemaType(schema)) {
    case "boolean":
      return false;
    case "integer":
    case "number":
      return Math.max(schema.minimum ?? 0, /ms|milli/i.test(name) ? 10_000 : 30);
    case "array":
      return [];
    case "object":
      return requiredFields(schema);
    default:
      return /cwd|dir/i.test(name) ? "." : "Run a command";
  }
}

/** A schema's type, in lower case. Of several, the first. */
export function schemaType(schema: JsonSchema | undefined): string | undefined {
  return [schema?.type ?? schema?.anyOf?.[0]?.type].flat()[0]?.toLowerCase();
}
