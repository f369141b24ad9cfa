import { connectorKeys, type Guardrail, type Posture, postureOf } from "../guard/posture.ts";
import { connectorNames } from "./connectors.ts";
import type { Context } from "./context.ts";
import type { ConfigEdit } from "./edit.ts";

/** A setting's path in a posture, and its new value given the posture. `undefined` removes it. */
export type PostureChange = readonly [path: string[], value: (current: Posture) => unknown];

export function currentPosture(context: Context, connector?: string): Posture {
  const [name, ...aliases] = connectorNames(context, connector);
  return postureOf(context.config.guardrail, name, aliases);
}

/** Writes one harness's override. With no harness it writes the global value and every override. */
export async function changePosture(
  context: Context,
  connector: string | undefined,
  changes: readonly PostureChange[],
): Promise<void> {
  const names = connectorNames(context, connector);
  const { editConfig } = await import("./edit.ts");
  await editConfig(context.paths.configFile, ({ guardrail }) =>
    changes.flatMap((change) =>
      connector === undefined ? globalEdits(guardrail, change) : ownEdits(guardrail, names, change),
    ),
  );
}

function globalEdits(guardrail: Guardrail, change: PostureChange): ConfigEdit[] {
  const [path, value] = change;
  const { connectors } = guardrail;
  const overriding = Object.keys(connectors).filter((key) => isSet(connectors[key], path));
  return [
    [["guardrail", ...path], value(postureOf(guardrail))],
    ...overriding.map((key) => overrideEdit(guardrail, key, change)),
  ];
}

/** Edits the harness's entries as the user spelt them, or makes one under its own name. */
function ownEdits(guardrail: Guardrail, names: string[], change: PostureChange): ConfigEdit[] {
  const existing = connectorKeys(guardrail, names);
  const keys = existing.length > 0 ? existing : names.slice(0, 1);
  return keys.map((key) => overrideEdit(guardrail, key, change));
}

function overrideEdit(guardrail: Guardrail, key: string, [path, value]: PostureChange): ConfigEdit {
  return [["guardrail", "connectors", key, ...path], value(postureOf(guardrail, key))];
}

function isSet(layer: unknown, path: readonly string[]): boolean {
  let value = layer;
  for (const key of path) value = (value as Record<string, unknown> | undefined)?.[key];
  return value !== undefined;
}
