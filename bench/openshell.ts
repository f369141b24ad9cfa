import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { hasGateway } from "../runtime/openshell/configured.ts";
import { gatewayVariables } from "../test/support/clean-env.ts";
import {
  type Bench,
  folderIn,
  imageOf,
  median,
  medians,
  type Row,
  ratioRow,
  run,
  sandbox,
} from "./measure.ts";

/**
 * Times a run against the same `openshell` commands by hand. The gateway must share the benchmark's
 * engine.
 */
export async function measureOpenShell(base: Bench): Promise<Row[]> {
  if (!hasGateway(process.env))
    return [{ what: "OpenShell", ours: "skipped: no gateway is selected" }];
  const home = folderIn(base.scratch, "openshell-home");
  const env = { ...base.env, ...gatewayVariables(), SANDBOX_HOME: home };
  const image = await imageOf({ ...base, env }, "shell");
  // Node 20 spends 50 ms on this file before any of our code runs. Most machines have none, and no
  // run needs it.
  const bench = { ...base, env: { ...env, NODE_EXTRA_CA_CERTS: undefined } };
  const project = folderIn(bench.scratch, "openshell");
  for (let at = 0; at < 100; at++) writeFileSync(join(project, `${at}.txt`), "text\n".repeat(200));
  // A project of root's would be uploaded without asking the gateway whether it can mount.
  if (process.getuid?.() === 0) await run(bench, "chown", ["-R", "1000:1000", project]);
  const policy = join(home, "policy.yaml");
  const shown = await sandbox(
    bench,
    "policy",
    "show",
    "--runtime",
    "openshell",
    "--connector",
    "shell",
  );
  writeFileSync(policy, shown.stdout);

  const name = `bench-${process.pid}`;
  const byHand = (...args: string[]): ReturnType<typeof run> =>
    run(bench, "openshell", ["sandbox", ...args]);
  const totals = { ours: [] as number[], theirs: [] as number[] };

  async function firstOutput(child: ReturnType<typeof run>, start: number): Promise<number> {
    const printed = once(child.stdout, "data").then(() => performance.now() - start);
    await Promise.all([printed, child]);
    return printed;
  }

  const starts = await medians(31, {
    async ours() {
      const start = performance.now();
      const time = await firstOutput(sandbox(bench, "run", "shell", project, "--", "echo"), start);
      totals.ours.push(performance.now() - start);
      return time;
    },
    async theirs() {
      const start = performance.now();
      const flags = [
        "--detach",
        "--no-tty",
        "--no-auto-providers",
        "--name",
        name,
        "--from",
        image,
        "--policy",
        policy,
      ];
      await byHand("create", ...flags, "--", "sleep", "infinity");
      try {
        await byHand("upload", name, project, "/sandbox/work");
        const time = await firstOutput(byHand("exec", "-n", name, "--no-tty", "--", "echo"), start);
        await byHand("download", name, "/sandbox/work", folderIn(bench.scratch, "download"));
        return time;
      } finally {
        await byHand("delete", name);
        totals.theirs.push(performance.now() - start);
      }
    },
  });
  return [
    ratioRow(
      "OpenShell: to the first output",
      starts.ours,
      ["create + upload + exec", starts.theirs],
      1.2,
    ),
    ratioRow(
      "OpenShell: the whole run",
      median(totals.ours),
      ["with download + delete", median(totals.theirs)],
      1.2,
    ),
  ];
}
