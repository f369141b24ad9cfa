// The public API of the package. It prints nothing and installs no signal handler.
export { type ErrorCode, SandboxError } from "./common/errors.ts";
export type { MockModel } from "./mock-model/server.ts";
export type { MockCall, MockReply, MockRequest, Script as MockScript } from "./mock-model/types.ts";
export type { RunChanges, UndoResult } from "./sandbox/changes.ts";
export type { CallOptions } from "./sandbox/library/call.ts";
export {
  type BuildImageOptions,
  build,
  type CommandVerdict,
  diff,
  type JudgeOptions,
  judge,
  type RunSelection,
  undo,
  type VerifyImageOptions,
  verify,
} from "./sandbox/library/operations.ts";
export {
  type ProcessResult,
  type ProcessStreams,
  Sandbox,
  type SandboxOptions,
} from "./sandbox/library/sandbox.ts";
export { type MockModelOptions, serveMockModel as startMockModel } from "./sandbox/mock.ts";
export type { RunEvent } from "./sandbox/state/events.ts";
export type { ImageReport } from "./verify/report.ts";
