import { messageOf, SandboxError } from "../../common/errors.ts";

/** One thing that `doctor` looked at. */
export interface Finding {
  id: string;
  status: "ok" | "warn" | "fail";
  detail: string;
  /** Every failure has one. */
  fix?: string;
}

/** An error as a finding. `fix` stands in where the error has none of its own. */
export function findingOf(
  id: string,
  error: unknown,
  fix: string,
  status: Finding["status"] = "fail",
): Finding {
  return {
    id,
    status,
    detail: messageOf(error),
    fix: (error instanceof SandboxError && error.fix) || fix,
  };
}
