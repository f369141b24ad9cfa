import junit, { type Builder } from "junit-report-builder";
import { printable } from "../../common/text.ts";
import { explainFailure, type ImageReport } from "../report.ts";

/** A suite for each image and a case for each check. It is red exactly when the command exits 1. */
export function formatJunit(reports: readonly ImageReport[]): string {
  // Its types describe the CommonJS build, whose default export they nest once too often.
  const builder = (junit as unknown as Builder).newBuilder();
  for (const { harness, version, imageId, status, reason = "", tier, checks } of reports) {
    const name = `${harness}@${version}`;
    const suite = builder.testSuite().name(name);
    for (const [key, value] of Object.entries({ imageId, status, tier }))
      if (value) suite.property(key, value);
    if (checks.length === 0)
      suite.testCase().className(name).name("check").error(printable(reason));
    for (const check of checks) {
      const test = suite.testCase().className(name).name(check.id);
      const account = [check.detail, ...explainFailure(check)].join("\n");
      if (check.status === "fail" && status === "failed")
        test.failure(check.detail).stacktrace(account);
      else if (check.status === "fail" && status === "unverified")
        test.error(check.detail, undefined, account);
      else if (check.status === "pass") test.standardOutput(account);
      // A check that does not gate may fail on a verified image.
      else test.skipped().standardOutput(account);
    }
  }
  return builder.build();
}
