import type { RuleMatch, Verdict } from "../../guard/verdict.ts";
import type { RuntimeName } from "../../runtime/types.ts";
import type { ImageReport } from "../../verify/report.ts";
import { openBackend } from "../backends/registry.ts";
import {
  describeChanges,
  type RunChanges,
  selectUndoTarget,
  type UndoResult,
  undoRun,
} from "../changes.ts";
import { createDryRun } from "../guard/dry-run.ts";
import { openImageBuilder } from "../images/builder.ts";
import { buildAndCheck, checkAfresh, openCheckBackend } from "../images/check.ts";
import { resolveTarget } from "../targets.ts";
import { type CallOptions, libraryCall } from "./call.ts";

export interface BuildImageOptions extends CallOptions {
  /** `name` or `name@version`. */
  harness: string;
  /** Where to check the image. */
  runtime?: RuntimeName;
  /** Build again even if nothing has changed. */
  force?: boolean;
  /** `false`: leave out the hook check. */
  verify?: boolean;
  /** A Debian or Ubuntu image to build on. */
  base?: string;
}

/** As `sandbox image build`. An image that fails its check is a report, not an error. */
export function build(options: BuildImageOptions): Promise<ImageReport> {
  return libraryCall(options, async ({ context, progress, signal }) => {
    const { harness, runtime, force, verify = true, base } = options;
    const target = await resolveTarget(context, harness);
    const builder = { ...(await openImageBuilder(context, progress)), base, signal };
    const backend = verify ? await openCheckBackend(context, runtime) : undefined;
    return buildAndCheck(builder, target, { backend, force });
  });
}

export interface VerifyImageOptions extends CallOptions {
  /** `name` or `name@version`. */
  harness: string;
  runtime?: RuntimeName;
  /** Check this image as the harness, in place of the one that `build` makes. */
  image?: string;
  /** Ask a real model, on your own account, in place of the mock. */
  live?: boolean;
}

/** As `sandbox image verify`: runs the hook check afresh. */
export function verify(options: VerifyImageOptions): Promise<ImageReport> {
  return libraryCall(options, async (scope) => {
    const { harness, runtime, image, live } = options;
    const target = await resolveTarget(scope.context, harness);
    const backend = await openBackend(scope.context, { runtime });
    return checkAfresh({ ...scope, backend, image, live, notify: noticesTo(options) }, target);
  });
}

export interface JudgeOptions extends CallOptions {
  /** The folder that the command would run in. Default: the current one. */
  project?: string;
  /** The agent whose posture applies. Default: the global posture. */
  harness?: string;
}

/** The first finding's fields stand at the top too. */
export interface CommandVerdict extends Partial<RuleMatch> {
  verdict: Verdict;
  /** The verdict that the rule calls for, before the posture changes it. */
  raw: Verdict;
  findings: RuleMatch[];
}

/** As `sandbox policy test`: says what the guard would do with a shell command. Nothing is run. */
export function judge(command: string, options: JudgeOptions = {}): Promise<CommandVerdict> {
  return libraryCall(options, async ({ context }) => {
    const dryRun = createDryRun(context, { connector: options.harness, warn: noticesTo(options) });
    const { verdict, raw, findings } = dryRun({ kind: "shell", command }, options.project ?? ".");
    return { verdict, raw, ...findings[0], findings };
  });
}

export interface RunSelection extends CallOptions {
  /** A run's name or id. Default: the latest in the project. */
  name?: string;
  /** Default: the current folder. */
  project?: string;
}

/** As `sandbox diff`: what has changed since a run began. */
export function diff(options: RunSelection = {}): Promise<RunChanges> {
  return libraryCall(options, ({ context }) =>
    describeChanges(context.paths.state, selectionOf(options)),
  );
}

/** As `sandbox undo --yes`: puts the project back as it was before a run. */
export function undo(options: RunSelection & { dryRun?: boolean } = {}): Promise<UndoResult> {
  return libraryCall(options, async ({ context: { paths } }) => {
    const target = await selectUndoTarget(paths.state, selectionOf(options));
    return undoRun(paths.state, target, options.dryRun);
  });
}

function selectionOf(options: RunSelection): Parameters<typeof describeChanges>[1] {
  return { name: options.name, cwd: options.project ?? ".", notify: noticesTo(options) };
}

/** Outside a run there is no stream of events, so a notice goes where progress does. */
function noticesTo({ onProgress }: CallOptions): (line: string) => void {
  return (line) => onProgress?.(line);
}
