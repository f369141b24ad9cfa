import type { Command } from "commander";
import { EXIT } from "../../common/errors.ts";
import { buildAndCheck, openCheckBackend } from "../../sandbox/images/check.ts";
import { specOf } from "../../sandbox/targets.ts";
import type { Diagnosis } from "../doctor/diagnosis.ts";
import { type Examination, examine } from "../doctor/examine.ts";
import { formatTable, print, printError, printJson } from "../output.ts";

export function define(command: Command): void {
  command
    .option("--fix", "build and check the configured images that need it")
    .option("--json", "print the findings as JSON")
    .action(async (options: { fix?: boolean; json?: boolean }) => {
      if (options.fix) await mend(await examine(process.env));
      const { findings } = await examine(process.env);
      const ok = findings.every(({ status }) => status !== "fail");
      if (options.json) printJson({ ok, checks: findings });
      else print(formatTable(findings.flatMap(rowsOf)));
      if (!ok) process.exitCode = EXIT.failed;
    });
}

function rowsOf({ id, status, detail, fix }: Diagnosis): string[][] {
  return [
    [status === "fail" ? "FAIL" : status, id, detail],
    ...(fix ? [["", "", `fix: ${fix}`]] : []),
  ];
}

async function mend({ findings, builder, targets }: Examination): Promise<void> {
  if (!builder) return;
  for (const target of targets) {
    const status = findings.find(({ id }) => id === `image:${specOf(target)}`)?.status;
    if (status === "ok") continue;
    await openCheckBackend(builder.context)
      .then((backend) => buildAndCheck(builder, target, { backend, force: status === "fail" }))
      .catch((error: unknown) => printError(error));
  }
}
