import { connectorKeys, type Posture, postureOf } from "../guard/posture.ts";
import { connectorNames } from "./connectors.ts";
import type { Context } from "./context.ts";
import { editConfig } from "./file.ts";

/** A setting's place in a posture, and its new value given the posture so far. `undefined` removes it. */
export type Change = readonly [path: string[], value: (current: Posture) => unknown];

export function currentPosture(context: Context, connector?: string): Posture {
  const [name, ...aliases] = connectorNames(context, connector);
  return postureOf(context.config.guardrail, name, aliases);
}

/** Writes one harness's override. With no harness it writes the global value, and brings the overrides into line. */
export function changePosture(
  context: Context,
  connector: string | undefined,
  changes: readonly Change[],
): void {
  const { guardrail } = context.config;
  const names = connectorNames(context, connector);
  const written = connectorKeys(guardrail, names);
  const edits = changes.flatMap(([path, value]) => {
    const overriding = Object.keys(guardrail.connectors).filter((key) =>
      isSet(guardrail.connectors[key], path),
    );
    const keys =
      connector === undefined ? overriding : written.length > 0 ? written : names.slice(0, 1);
    const global = [["guardrail", ...path], value(currentPosture(context))] as const;
    const own = keys.map(
      (key) =>
        [["guardrail", "connectors", key, ...path], value(postureOf(guardrail, key))] as const,
    );
    return (connector === undefined ? [global, ...own] : own).map(
      ([at, to]): [string[], unknown] => [[...at], to],
    );
  });
  editConfig(context.paths.configFile, edits);
}

function isSet(layer: unknown, path: readonly string[]): boolean {
  return (
    path.reduce((value, key) => (value as Record<string, unknown> | undefined)?.[key], layer) !==
    undefined
  );
}
