import * as z from "zod";
import { messageOf } from "../../common/errors.ts";
import type { Decision, Guard, ToolCall } from "../../guard/types.ts";

const decision = z.discriminatedUnion("verdict", [
  z.object({ verdict: z.literal("allow") }),
  z.object({ verdict: z.enum(["block", "ask"]), reason: z.string() }),
  z.object({
    verdict: z.literal("mask"),
    reason: z.string(),
    input: z.union([z.string(), z.looseObject({})]),
  }),
]);

/** The guard's decision. When the guard throws, hangs or answers nonsense, it is a block. */
export async function decide(
  guard: Guard,
  method: "judge" | "preview",
  call: ToolCall,
  timeoutMs: number,
): Promise<Decision> {
  let timer: NodeJS.Timeout | undefined;
  const timeout = new Promise<never>((_, reject) => {
    timer = setTimeout(reject, timeoutMs, new Error(`no answer in ${timeoutMs} ms`));
  });
  try {
    const answer = decision.safeParse(await Promise.race([guard[method](call), timeout]));
    if (!answer.success) throw new Error("its answer is not a decision");
    return answer.data;
  } catch (error) {
    const detail = `the guard could not judge this call: ${messageOf(error)}`;
    if (method === "judge")
      guard.report({ id: "wire.guard-failed", verdict: "block", detail, tool: call.tool });
    return { verdict: "block", reason: `Blocked by sandbox: ${detail}` };
  } finally {
    clearTimeout(timer);
  }
}
