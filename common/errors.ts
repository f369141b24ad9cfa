/** The exit codes that the command line documents. */
export const EXIT = { failed: 1, usage: 2, noRuntime: 3, unverified: 4 } as const;

/** Each kind of error, and the exit code that the command line gives it. */
const EXIT_CODES = {
  /** Anything that has no code of its own. */
  FAILED: EXIT.failed,
  /** A bad option, argument or configuration. */
  USAGE: EXIT.usage,
  /** No engine or gateway answers. */
  NO_RUNTIME: EXIT.noRuntime,
  /** The image has not passed the hook check. */
  UNVERIFIED: EXIT.unverified,
  /** The caller's signal was aborted. The exit code is that of SIGTERM. */
  ABORTED: 143,
  /** The sandbox ended under its agent. The exit code is that of SIGKILL. */
  SANDBOX_LOST: 137,
} as const;

export type ErrorCode = keyof typeof EXIT_CODES;

export interface ErrorDetails {
  /** The command or step that mends it. */
  fix?: string;
  /** Default: `FAILED`. */
  code?: ErrorCode;
  cause?: unknown;
}

/** A failure that the user can act on. It is printed without a stack trace. */
export class SandboxError extends Error {
  override readonly name = "SandboxError";
  readonly code: ErrorCode;
  readonly fix: string | undefined;
  readonly exitCode: number;

  constructor(message: string, { fix, code = "FAILED", cause }: ErrorDetails = {}) {
    super(message, { cause });
    this.code = code;
    this.fix = fix;
    this.exitCode = EXIT_CODES[code];
  }
}

/** Bad usage or bad configuration. */
export function usageError(message: string, fix?: string): SandboxError {
  return new SandboxError(message, { fix, code: "USAGE" });
}

const MISPLACED =
  "A file stands where a folder belongs, or the reverse. Move it away, and try again.";
/** What mends a system error, by its message. */
const SYSTEM_FIXES: readonly [RegExp, string][] = [
  [
    /^(ENOSPC|EDQUOT)/,
    "The disk is full. Free some space, for instance with `sandbox prune` and `sandbox image prune`.",
  ],
  [/^EROFS/, "Make that folder writable, or set SANDBOX_HOME to one that is."],
  [/^EACCES/, "Give your user access to that path, or set SANDBOX_HOME to a folder of your own."],
  [/^(EISDIR|ENOTDIR|EEXIST.*, mkdir )/, MISPLACED],
  [/^ENOENT.*uv_cwd$/, "The current folder has been removed. Go to one that exists."],
];

/** Any error as the user is to get it: with a code, and with a fix where one is known. */
export function toSandboxError(cause: unknown): SandboxError {
  if (cause instanceof SandboxError) return cause;
  // Node's recursive mkdir reports a read-only file system as a missing file.
  const message = messageOf(cause).replace(
    /^ENOENT: .*?, mkdir /,
    "EROFS: read-only file system, mkdir ",
  );
  const fix = SYSTEM_FIXES.find(([pattern]) => pattern.test(message))?.[1];
  return new SandboxError(message, { fix, cause });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The error's code, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}
