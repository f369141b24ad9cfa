import { usageError } from "../../common/errors.ts";
import type { Context } from "../../config/context.ts";
import { withControl } from "../../sandbox/control/client.ts";
import { flagDigests, type RunRequest } from "../../sandbox/run/request.ts";
import { isUp, type SandboxRecord } from "../../sandbox/state/record.ts";
import { waitWhile } from "../../sandbox/state/select.ts";
import { resolveTarget } from "../../sandbox/targets.ts";
import { notify, print } from "../output.ts";
import { connectToAgent, joinProcess } from "../sandboxes/join.ts";

/** These say how to reach the sandbox, not what it is. */
const ALWAYS_APPLY = ["--name", "--detach", "--prompt", "job"];
const APPLY_TO_A_START = ["--model", "--safe"];

/** `run` with the name of a sandbox that is up. `undefined`: it has ended, so the name is free. */
export async function rejoin(
  context: Context,
  namesake: SandboxRecord,
  request: RunRequest,
): Promise<number | undefined> {
  const { state } = context.paths;
  const { name, job, options } = request;
  const record = await waitWhile(state, namesake, ["starting", "stopping"]);
  if (!isUp(record)) return undefined;
  const { harness, version } = await resolveTarget(context, request.harness);
  if (harness.name !== record.harness || request.project !== record.project) {
    throw usageError(
      `A sandbox named ${name} is running ${record.harness} in ${record.project}.`,
      `Choose another name, or join that one with: sandbox connect ${name}`,
    );
  }

  const flags = flagDigests(request);
  const hasPrompt = job.prompt !== undefined;
  const isIdle = record.state === "idle";
  const isNewJob = (hasPrompt || job.args.length > 0) && flags.job !== record.flags.job;
  if (isNewJob && !isIdle && options.detach) {
    const fix = "Choose another name, or leave out --detach";
    throw usageError(`A sandbox named ${name} is running, and its agent is busy.`, fix);
  }
  const applied = isIdle || isNewJob ? [...ALWAYS_APPLY, ...APPLY_TO_A_START] : ALWAYS_APPLY;
  const ignored = Object.keys(flags)
    .filter((flag) => !applied.includes(flag))
    .filter((flag) => flags[flag] !== record.flags[flag]);
  if (version !== record.harnessVersion) ignored.push(`version ${version}`);
  notify(describeRejoin(name, ignored));

  if (options.detach) {
    const restart = { kind: "restart", ...job, attach: false };
    if (isIdle) await withControl(state, record, ({ call }) => call("/open", restart));
    print(name);
    return 0;
  }
  if (isIdle)
    return joinProcess(state, record, { kind: "restart", ...job, attach: true }, hasPrompt);
  if (isNewJob) return joinProcess(state, record, { kind: "agent", ...job }, hasPrompt);
  return connectToAgent(state, record);
}

function describeRejoin(name: string, ignored: string[]): string {
  const running = `sandbox: ${name} is already running.`;
  if (ignored.length === 0) return running;
  return `${running} It cannot take ${ignored.join(", ")}; for that, first: sandbox stop ${name}`;
}
