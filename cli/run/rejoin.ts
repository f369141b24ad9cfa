import { usageError } from "../../common/errors.ts";
import type { Context } from "../../config/context.ts";
import { withControl } from "../../sandbox/control/client.ts";
import type { RunRequest } from "../../sandbox/run/request.ts";
import { isUp, type SandboxRecord } from "../../sandbox/state/record.ts";
import { leaving } from "../../sandbox/state/select.ts";
import { resolveTarget } from "../../sandbox/targets.ts";
import { notify, print } from "../output.ts";
import { connectTo, joinProcess } from "../sandboxes/join.ts";

/** These say how to reach the sandbox, not what it is. */
const ALWAYS_APPLY = ["--name", "--detach", "--prompt", "job"];
const APPLY_TO_A_START = ["--model", "--safe"];

/** `run` with the name of a sandbox that is up. `undefined`: it has ended meanwhile, so the name is free. */
export async function rejoin(
  context: Context,
  found: SandboxRecord,
  request: RunRequest,
): Promise<number | undefined> {
  const { state } = context.paths;
  const { job, flags, options } = request;
  const record = await leaving(state, found, ["starting", "stopping"]);
  const { name } = record;
  if (!isUp(record)) return undefined;
  const { harness, version } = await resolveTarget(context, request.harness);
  if (harness.name !== record.harness || request.project !== record.project) {
    throw usageError(
      `A sandbox named ${name} is running ${record.harness} in ${record.project}.`,
      `Choose another name, or join that one with: sandbox connect ${name}`,
    );
  }

  const isIdle = record.state === "idle";
  const isNewJob =
    (job.prompt !== undefined || job.args.length > 0) && flags.job !== record.flags.job;
  if (isNewJob && !isIdle && options.detach) {
    throw usageError(
      `A sandbox named ${name} is running, and its agent is busy.`,
      "Choose another name, or leave out --detach",
    );
  }
  const applied = [...ALWAYS_APPLY, ...(isIdle || isNewJob ? APPLY_TO_A_START : [])];
  const ignored = Object.keys(flags).filter(
    (flag) => !applied.includes(flag) && flags[flag] !== record.flags[flag],
  );
  if (version !== record.harnessVersion) ignored.push(`version ${version}`);
  const warning =
    ignored.length > 0
      ? ` It cannot take ${ignored.join(", ")}; for that, first: sandbox stop ${name}`
      : "";
  notify(`sandbox: ${name} is already running.${warning}`);

  if (options.detach) {
    if (isIdle)
      await withControl(state, record, ({ call }) =>
        call("/open", { kind: "restart", ...job, attach: false }),
      );
    print(name);
    return 0;
  }
  if (!isIdle && !isNewJob) return connectTo(state, record);
  const order = isIdle
    ? ({ kind: "restart", ...job, attach: true } as const)
    : ({ kind: "agent", ...job } as const);
  return joinProcess(state, record, order, job.prompt !== undefined);
}
