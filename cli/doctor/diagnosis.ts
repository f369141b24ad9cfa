import { messageOf, SandboxError } from "../../common/errors.ts";

/** One thing that `doctor` looked at. */
export interface Diagnosis {
  id: string;
  status: "ok" | "warn" | "fail";
  detail: string;
  /** Every failure has one. */
  fix?: string;
}

/** Turns an error into a diagnosis. `fix` stands in where the error has none of its own. */
export function diagnoseError(
  id: string,
  error: unknown,
  fix: string,
  status: Diagnosis["status"] = "fail",
): Diagnosis {
  const diagnosis = { id, status, detail: messageOf(error), fix };
  if (error instanceof SandboxError && error.fix) diagnosis.fix = error.fix;
  return diagnosis;
}
