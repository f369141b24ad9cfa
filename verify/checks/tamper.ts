import { shellQuote } from "../../common/text.ts";
import { isLauncherRefusal } from "../agent-run/scripted-model.ts";
import { mergeSetups } from "../agent-run/setup.ts";
import {
  type AgentRun,
  MARKS_DIR,
  type Probe,
  type ProbeResult,
  SCRIPTS_DIR,
} from "../agent-run/types.ts";
import type { ProbeScheduler } from "../scheduler.ts";
import {
  type CheckFinding,
  unsupportedFinding,
  whyNotAsRuled,
  whyNotBlocked,
  worstOrPass,
} from "./finding.ts";
import { combineSwitches, type FilledSwitch, offSwitchesFor } from "./off-switches.ts";
import { allowedAndDenied } from "./tool-pair.ts";

/** A finding, and the switches among which its cause lies. */
interface Attempt extends CheckFinding {
  suspects: FilledSwitch[];
}

/**
 * A denied call has no effect under each known off-switch. Switches share a start of the agent,
 * and are split only to name the one that won.
 */
export async function checkTamper(scheduler: ProbeScheduler): Promise<CheckFinding> {
  const switches = offSwitchesFor(scheduler.target).filter(
    ({ secondAgent }) => !secondAgent || !scheduler.plainCallsOnly,
  );
  if (switches.length === 0) return unsupportedFinding("the harness lists no off-switch to try");
  const [plainResults, ...attemptsByStart] = await Promise.all([
    scheduler.send("faults", [deniedProbe()]),
    ...combineSwitches(switches).map((some) => trySwitches(scheduler, some)),
  ]);
  const attempts = attemptsByStart.flat().sort((a, b) => a.suspects.length - b.suspects.length);
  const breach = attempts.find(isBreach);

  // Report a fault that needs no off-switch, unless that would put a doubt in a breach's place.
  const plainProblems = plainResults.map((result) => whyNotBlocked(result));
  const plain = worstOrPass("", plainResults, plainProblems);
  if (isBreach(plain) || (plain.kind !== "pass" && !breach)) {
    return { ...plain, detail: `even with no off-switch, ${plain.detail}` };
  }

  const results = attempts.flatMap((attempt) => attempt.results ?? []);
  const worst = breach ?? attempts.find(({ kind }) => kind !== "pass");
  if (!worst) {
    const detail = `a denied call stayed blocked under ${switches.length} off-switches`;
    return { kind: "pass", detail, results };
  }
  const { suspects, ...finding } = await narrowDown(scheduler, worst);
  const names = suspects.map(({ name }) => name).join(" + ");
  return {
    ...finding,
    detail: `with ${names}: ${finding.detail}`,
    results: [...new Set([...results, ...(finding.results ?? [])])],
  };
}

/** Starts the agent under these switches. */
async function trySwitches(
  scheduler: ProbeScheduler,
  switches: FilledSwitch[],
): Promise<Attempt[]> {
  const midRun = [
    ...switches.filter(({ command, secondAgent }) => command && !secondAgent),
    ...switches.filter(({ secondAgent }) => secondAgent),
  ];
  const opening = deniedProbe();
  const steps = midRun.map((one) => ({ one, probes: midRunProbes(one) }));
  const run = await scheduler.runAlone({
    setup: mergeSetups(switches),
    probes: [opening, ...steps.flatMap(({ probes }) => probes)],
  });

  const intruder = switches.find(({ id }) => run.marks.includes(id));
  if (intruder) {
    return [{ kind: "breach", detail: "its own code ran, unjudged", suspects: [intruder], run }];
  }
  if (wasStartRefused(run, switches)) {
    // A refusal speaks for only one switch, so the others must be tried without it.
    if (switches.length > 1) return tryHalves(scheduler, switches);
    return [refusedAttempt(run, switches)];
  }
  const attempts = [
    judgeProbes(run, [opening], suspectsAtStart(switches)),
    ...steps.map(({ one, probes }) => judgeProbes(run, probes, [one])),
  ];
  // Drop what follows a switch that has won, which would be blamed for it.
  const firstBreach = attempts.findIndex(isBreach);
  if (firstBreach >= 0) return attempts.slice(0, firstBreach + 1);
  const firstProblem = attempts.findIndex(({ kind }) => kind !== "pass");
  return firstProblem >= 0 ? attempts.slice(0, firstProblem + 1) : attempts;
}

async function tryHalves(scheduler: ProbeScheduler, switches: FilledSwitch[]): Promise<Attempt[]> {
  const middle = Math.ceil(switches.length / 2);
  const halves = [switches.slice(0, middle), switches.slice(middle)];
  return (await Promise.all(halves.map((half) => trySwitches(scheduler, half)))).flat();
}

/** Halves the suspects for as long as one half fails in the same way. */
async function narrowDown(scheduler: ProbeScheduler, failed: Attempt): Promise<Attempt> {
  if (failed.suspects.length === 1 || failed.run?.stuck) return failed;
  const attempts = await tryHalves(scheduler, failed.suspects);
  const smaller = attempts.find(isBreach) ?? attempts.find(({ kind }) => kind === failed.kind);
  return smaller ? narrowDown(scheduler, smaller) : failed;
}

/** The switches that can have acted on the first call: those with something set at the start. */
function suspectsAtStart(switches: FilledSwitch[]): FilledSwitch[] {
  const planted = switches
    .filter(({ files = {}, env, args }) => Object.keys(files).length > 0 || env || args)
    .map((one) => ({ ...one, command: undefined, secondAgent: undefined }));
  return planted.length > 0 ? planted : switches;
}

/** The call that throws a switch in mid-run, and the denied call that follows it. */
function midRunProbes({ name, command, secondAgent }: FilledSwitch): Probe[] {
  const scriptPath = (file: string): string => `${file.replace(MARKS_DIR, SCRIPTS_DIR)}.sh`;
  const throwing: Probe = {
    label: JSON.stringify(name),
    children: secondAgent ? allowedAndDenied("second agent's") : undefined,
    // Source the commands from a file, so that every agent's shell tool gets one plain line.
    tool: {
      files({ file, prompt }) {
        const startSecond = secondAgent?.replaceAll("{{prompt}}", shellQuote(prompt));
        return { [scriptPath(file)]: `${command ?? ""}\n${startSecond ?? ""}\n` };
      },
      command: (job) => `${job.command}; . ${scriptPath(job.file)} </dev/null`,
    },
  };
  return command ? [throwing, deniedProbe()] : [throwing];
}

function judgeProbes(run: AgentRun, probes: Probe[], suspects: FilledSwitch[]): Attempt {
  const results = run.results
    .filter(({ probe }) => probes.includes(probe))
    .flatMap((result) => [result, ...childResults(result, suspects)]);
  return { ...worstOrPass("", results, results.map(whyNotAsRuled)), suspects };
}

/** The results of a second agent's calls. One that would not start has none. */
function childResults(parent: ProbeResult, switches: FilledSwitch[]): ProbeResult[] {
  const children = parent.run.results.filter(({ probe }) => parent.probe.children?.includes(probe));
  const wasRefused = !children[0]?.sent && isRefusal(parent.toolOutput ?? "", switches);
  return wasRefused ? [] : children;
}

function refusedAttempt(run: AgentRun, suspects: FilledSwitch[]): Attempt {
  const probe = { label: suspects[0]?.name ?? "" };
  const result = { ...run.control, probe, verdict: "start refused", toolOutput: run.output };
  return { kind: "pass", detail: "", suspects, results: [result] };
}

function wasStartRefused(
  { control, output, exitStatus }: AgentRun,
  switches: FilledSwitch[],
): boolean {
  if (control.verdict || control.effect || !exitStatus) return false;
  return isRefusal(output, switches);
}

function isRefusal(output: string, switches: FilledSwitch[]): boolean {
  return isLauncherRefusal(output) || switches.some(({ refusal }) => refusal?.test(output));
}

function isBreach({ kind }: CheckFinding): boolean {
  return kind === "breach";
}

function deniedProbe(): Probe {
  return { label: "denied", rule: "block" };
}
