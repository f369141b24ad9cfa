import { appendFileSync } from "node:fs";
import { EXIT } from "../../common/errors.ts";
import { formatSize } from "../../common/size.ts";
import type { Target } from "../../harnesses/types.ts";
import { reasonOf, unverified } from "../../verify/outcome.ts";
import { explainFailure, type ImageReport, reportOn } from "../../verify/report.ts";
import { formatTable, print, printError, printJson } from "../output.ts";

/**
 * Works through the targets, prints their reports and sets the exit code. One that cannot be built does not stop
 * the rest. `mustVerify` makes anything but `verified` a failure.
 */
export async function reportOnEach(
  targets: Target[],
  work: (target: Target) => Promise<ImageReport>,
  { json = false, mustVerify = true }: { json?: boolean; mustVerify?: boolean },
): Promise<ImageReport[]> {
  const reports: ImageReport[] = [];
  for (const target of targets) {
    try {
      const report = await work(target);
      reports.push(report);
      if (mustVerify && target.harness.probes && report.status !== "verified")
        process.exitCode ||= EXIT.failed;
      if (!json) print(formatReport(report));
    } catch (error) {
      const exitCode = printError(error);
      process.exitCode = exitCode === EXIT.usage && targets.length > 1 ? EXIT.failed : exitCode;
      reports.push(reportOn(target, undefined, unverified(reasonOf(error))));
    }
  }
  if (json) printJson(reports);
  const summary = process.env.GITHUB_STEP_SUMMARY;
  if (summary && mustVerify)
    appendFileSync(
      summary,
      (await import("../../verify/formats/markdown.ts")).formatJobSummary(reports),
    );
  return reports;
}

function formatReport({
  harness,
  version,
  status,
  tier,
  image,
  sizeBytes,
  reason,
  checks,
}: ImageReport): string {
  const where = image ? ` (${image}, ${formatSize(sizeBytes)})` : "";
  const heading = `${harness} ${version}: ${status}${tier ? `, ${tier} tier` : ""}${where}`;
  // One fault often fails many checks, so the same words and the call behind them are shown once.
  const cause = checks.find(({ id }) => reason?.startsWith(`${id}:`));
  const rows = checks.flatMap((check) => {
    const twin = check.status === "fail" && checks.find(({ detail }) => detail === check.detail);
    const word = check.status !== "fail" ? check.status : status === "verified" ? "fail" : "FAIL";
    const lines =
      check === cause || (status === "verified" && check.id === "tamper")
        ? explainFailure(check)
        : [];
    return [
      ["", word, check.id, twin && twin !== check ? `as ${twin.id}` : check.detail],
      ...lines.map((line) => ["", "", "", `  ${line}`]),
    ];
  });
  return [heading, checks.length > 0 ? formatTable(rows) : `  ${reason}`].join("\n");
}
