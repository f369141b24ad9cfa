import type { Facts, FileAccess, FileOperation, ProgramRun } from "../facts.ts";

/** Facts, grouped so that a rule passes over the programs and operations that it does not name. */
export interface GroupedFacts extends Omit<Facts, "runs" | "touches"> {
  runs: Map<string, ProgramRun[]>;
  touches: Map<FileOperation, FileAccess[]>;
}

export function groupFacts(facts: Facts): GroupedFacts {
  return {
    ...facts,
    runs: groupBy(facts.runs, (run) => run.name),
    touches: groupBy(facts.touches, (touch) => touch.operation),
  };
}

/** `Map.groupBy`, which Node 20 lacks. */
function groupBy<Key, Item>(items: readonly Item[], keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}
