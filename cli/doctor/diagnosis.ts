import { messageOf, SandboxError } from "../../common/errors.ts";

/** One thing that `doctor` looked at. */
export interface Diagnosis {
  id: string;
  status: "ok" | "warn" | "fail";
  detail: string;
  /** Every failure has one. */
  fix?: string;
}

/** An error as a finding. `fix` stands in where the error has none of its own. */
export function diagnoseError(
  id: string,
  error: unknown,
  fix: string,
  status: Diagnosis["status"] = "fail",
): Diagnosis {
  return {
    id,
    status,
    detail: messageOf(error),
    fix: (error instanceof SandboxError && error.fix) || fix,
  };
}
