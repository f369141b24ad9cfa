import { codeOf, messageOf, SandboxError } from "../../common/errors.ts";
import type { EngineAddress } from "./addresses.ts";

export interface Failure {
  endpoint: EngineAddress;
  error: unknown;
}

/** No engine answered. It names the one that the user may not use, or else all that were tried. */
export class NoEngineError extends SandboxError {
  /** False where the user named an engine, or may not use the one that is there. */
  readonly installingHelps: boolean;

  constructor(failures: Failure[]) {
    const tried = failures.map(
      ({ endpoint, error }) => `${endpoint.host} (${describeFailure(error)})`,
    );
    const chosenBy = failures[0]?.endpoint.chosenBy;
    const denied = failures.find(
      ({ endpoint, error }) => codeOf(error) === "EACCES" && !endpoint.host.includes("podman"),
    );
    const message = denied
      ? `You may not use the engine at ${denied.endpoint.host}: permission denied.`
      : `No container engine answers. Tried ${tried.join(", ")}.`;
    const fix = denied
      ? 'Join the engine\'s group, then log in again: sudo usermod -aG docker "$USER"'
      : chosenBy
        ? `Start that engine, or change ${chosenBy}. To have one installed, unset it and run: sandbox setup --install-engine`
        : "Start Docker or Podman, or run: sandbox setup --install-engine";
    super(message, { fix, code: "NO_RUNTIME" });
    this.installingHelps = !denied && !chosenBy;
  }
}

const FAILURES: Readonly<Record<string, string>> = {
  ENOENT: "absent",
  EACCES: "permission denied",
  ECONNREFUSED: "not running",
  ABORT_ERR: "no answer",
};

function describeFailure(error: unknown): string {
  return FAILURES[codeOf(error) ?? ""] ?? messageOf(error);
}
