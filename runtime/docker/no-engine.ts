import { codeOf, messageOf, SandboxError } from "../../common/errors.ts";
import type { EngineAddress } from "./addresses.ts";

export interface FailedAttempt {
  address: EngineAddress;
  error: unknown;
}

/** No engine answered. It names the one that the user may not use, or else all that were tried. */
export class NoEngineError extends SandboxError {
  /** False if the user named an engine, or may not use the one that is there. */
  readonly installingHelps: boolean;
  /** The Docker engine that refused this user, in the form of `DOCKER_HOST`. */
  readonly deniedAt: string | undefined;

  constructor(attempts: FailedAttempt[]) {
    const deniedAt = attempts.find(isDeniedByDocker)?.address.host;
    const chosenBy = attempts[0]?.address.chosenBy;
    super(describeProblem(attempts, deniedAt), {
      fix: describeFix(deniedAt, chosenBy),
      code: "NO_RUNTIME",
    });
    this.installingHelps = !deniedAt && !chosenBy;
    this.deniedAt = deniedAt;
  }
}

const REASONS: Readonly<Record<string, string>> = {
  ENOENT: "absent",
  EACCES: "permission denied",
  ECONNREFUSED: "not running",
  ABORT_ERR: "no answer",
};

function isDeniedByDocker({ address, error }: FailedAttempt): boolean {
  return codeOf(error) === "EACCES" && !address.host.includes("podman");
}

function describeProblem(attempts: FailedAttempt[], deniedAt?: string): string {
  if (deniedAt) return `You may not use the engine at ${deniedAt}: permission denied.`;
  const tried = attempts.map(({ address, error }) => {
    const reason = REASONS[codeOf(error) ?? ""] ?? messageOf(error);
    return `${address.host} (${reason})`;
  });
  return `No container engine answers. Tried ${tried.join(", ")}.`;
}

function describeFix(deniedAt?: string, chosenBy?: string): string {
  if (deniedAt)
    return 'Join the engine\'s group, then log in again: sudo usermod -aG docker "$USER"';
  if (!chosenBy) return "Start Docker or Podman, or run: sandbox setup --install-engine";
  return `Start that engine, or change ${chosenBy}. To have one installed, unset it and run: sandbox setup --install-engine`;
}
