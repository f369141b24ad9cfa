import junit, { type Builder, type TestCase } from "junit-report-builder";
import { printable } from "../../common/text.ts";
import { explainFailure, type ImageReport } from "../report.ts";
import type { CheckResult, Outcome } from "../types.ts";

/** A suite for each image and a case for each check. It is red exactly when the command exits 1. */
export function formatJunit(reports: readonly ImageReport[]): string {
  // The library's types describe its CommonJS build, and nest the default export once too often.
  const builder = (junit as unknown as Builder).newBuilder();
  for (const { harness, version, imageId, status, reason = "", tier, checks } of reports) {
    const name = `${harness}@${version}`;
    const suite = builder.testSuite().name(name);
    for (const [key, value] of Object.entries({ imageId, status, tier })) {
      if (value) suite.property(key, value);
    }
    if (checks.length === 0) {
      suite.testCase().className(name).name("check").error(printable(reason));
    }
    for (const check of checks) {
      fillCase(suite.testCase().className(name).name(check.id), check, status);
    }
  }
  return builder.build();
}

function fillCase(test: TestCase, check: CheckResult, imageStatus: Outcome["status"]): void {
  const text = [check.detail, ...explainFailure(check)].join("\n");
  if (check.status === "pass") {
    test.standardOutput(text);
  } else if (check.status === "unsupported" || imageStatus === "verified") {
    // An optional check may fail on a verified image.
    test.skipped().standardOutput(text);
  } else if (imageStatus === "failed") {
    test.failure(check.detail).stacktrace(text);
  } else {
    test.error(check.detail, undefined, text);
  }
}
