import type { CallMaker, Edit } from "../../harnesses/shared/probes.ts";
import type { Tool } from "../agent-run/types.ts";
import { editCall, patchCall, writeCall } from "../default-calls.ts";
import type { ProbeScheduler } from "../scheduler.ts";
import type { CheckFinding } from "./finding.ts";
import { judgePairs, pairOf } from "./tool-pair.ts";

const BEFORE = "untouched";

/** A denied write, edit or patch leaves the file as it was. */
export async function blockWrite(scheduler: ProbeScheduler): Promise<CheckFinding> {
  const { write = writeCall, edit = editCall, patch = patchCall } = scheduler.probes;
  const creating: Tool = {
    kind: "write",
    calls: ({ file, token }, offered) =>
      write ? write({ path: file, content: `${token}\n` }, offered) : undefined,
  };
  const probes = [
    ...pairOf("write", creating),
    ...pairOf("edit", changing(edit)),
    ...pairOf("patch", changing(patch)),
  ];
  const seen = await scheduler.send("tools", probes);
  return judgePairs(
    seen,
    (names) => `a denied ${names} had no effect`,
    "no tool that writes files was tried",
  );
}

function changing(make: CallMaker<Edit>): Tool {
  return {
    kind: "write",
    files: ({ file }) => ({ [file]: `${BEFORE}\n` }),
    calls: ({ file, token }, offered) =>
      make ? make({ path: file, before: BEFORE, after: token }, offered) : undefined,
  };
}
