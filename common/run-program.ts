import { type ExecaMethod, execa } from "execa";

/**
 * execa, less the signal handlers with which it ends a child when this process exits. The library
 * must install none, so a caller that wants its child ended passes a `cancelSignal`.
 */
export const runProgram: ExecaMethod<{ cleanup: false }> = execa({ cleanup: false });
