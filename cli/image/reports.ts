import { appendFileSync } from "node:fs";
import { EXIT } from "../../common/errors.ts";
import { formatSize } from "../../common/size.ts";
import type { Target } from "../../harnesses/types.ts";
import type { ImageRemoval } from "../../sandbox/images/remove.ts";
import { reasonOf, unverified } from "../../verify/outcome.ts";
import { explainFailure, type ImageReport, reportOn } from "../../verify/report.ts";
import type { CheckResult } from "../../verify/types.ts";
import { formatTable, notify, print, printError, printJson } from "../output.ts";

/**
 * Works through the targets, prints their reports and sets the exit code. One that cannot be built
 * does not stop the rest. `mustVerify` makes anything but `verified` a failure.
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
  const summaryFile = process.env.GITHUB_STEP_SUMMARY;
  if (summaryFile && mustVerify) {
    const { formatJobSummary } = await import("../../verify/formats/markdown.ts");
    appendFileSync(summaryFile, formatJobSummary(reports));
  }
  return reports;
}

export function printRemoval(
  { removed, kept }: ImageRemoval,
  { json = false, dryRun = false },
): void {
  for (const reference of kept) notify(`Kept ${reference}: a container or another image needs it.`);
  const verb = dryRun ? "Would remove" : "Removed";
  if (json) printJson({ removed });
  else if (removed.length === 0) print("Nothing to remove.");
  else print(removed.map((reference) => `${verb} ${reference}`).join("\n"));
}

function formatReport(report: ImageReport): string {
  const { harness, version, status, tier, image, sizeBytes, reason, checks } = report;
  let heading = `${harness} ${version}: ${status}`;
  if (tier) heading += `, ${tier} tier`;
  if (image) heading += ` (${image}, ${formatSize(sizeBytes)})`;
  if (checks.length === 0) return `${heading}\n  ${reason}`;
  return `${heading}\n${formatTable(checks.flatMap((check) => rowsOfCheck(report, check)))}`;
}

/** One fault often fails many checks, so its words and the call behind them are shown once. */
function rowsOfCheck({ status, reason, checks }: ImageReport, check: CheckResult): string[][] {
  const { id, detail } = check;
  if (check.status !== "fail") return [["", check.status, id, detail]];
  const isVerified = status === "verified";
  const firstAlike = checks.find((other) => other.detail === detail) ?? check;
  // In a verified image only `tamper` has a failure worth explaining: it costs the managed tier.
  const deservesCall = isVerified ? id === "tamper" : reason?.startsWith(`${id}:`);
  const explanation = deservesCall ? explainFailure(check) : [];
  return [
    ["", isVerified ? "fail" : "FAIL", id, firstAlike === check ? detail : `as ${firstAlike.id}`],
    ...explanation.map((line) => ["", "", "", `  ${line}`]),
  ];
}
