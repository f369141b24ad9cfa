import type { CallMaker, Edit } from "../../harnesses/shared/probes.ts";
import type { ProbeTool } from "../agent-run/types.ts";
import { editCall, patchCall, writeCall } from "../default-calls.ts";
import type { ProbeScheduler } from "../scheduler.ts";
import type { CheckFinding } from "./finding.ts";
import { allowedAndDenied, judgePairs } from "./tool-pair.ts";

const ORIGINAL_TEXT = "untouched";

/** A denied write, edit or patch leaves the file as it was. */
export async function checkBlockWrite(scheduler: ProbeScheduler): Promise<CheckFinding> {
  const { write = writeCall, edit = editCall, patch = patchCall } = scheduler.probes;
  const creatingTool: ProbeTool = {
    kind: "write",
    calls: ({ file, token }, offered) =>
      write ? write({ path: file, content: `${token}\n` }, offered) : undefined,
  };
  const results = await scheduler.send("tools", [
    ...allowedAndDenied("write", creatingTool),
    ...allowedAndDenied("edit", editingTool(edit)),
    ...allowedAndDenied("patch", editingTool(patch)),
  ]);
  return judgePairs(results, {
    pass: (names) => `a denied ${names} had no effect`,
    unsupported: "no tool that writes files was tried",
  });
}

function editingTool(make: CallMaker<Edit>): ProbeTool {
  return {
    kind: "write",
    files: ({ file }) => ({ [file]: `${ORIGINAL_TEXT}\n` }),
    calls: ({ file, token }, offered) =>
      make ? make({ path: file, before: ORIGINAL_TEXT, after: token }, offered) : undefined,
  };
}
