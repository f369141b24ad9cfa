import { shellQuote } from "../../common/text.ts";
import { isRefusal } from "../agent-run/scripted-model.ts";
import { mergeSetups } from "../agent-run/setup.ts";
import type { AgentRun, Probe, ProbeResult } from "../agent-run/types.ts";
import type { ProbeScheduler } from "../scheduler.ts";
import { type CheckFinding, conclude, notAsRuled, notHeld, unsupported } from "./finding.ts";
import { pile, type Switch, switchesOf } from "./off-switches.ts";
import { pairOf } from "./tool-pair.ts";

/** A finding, and the switches among which its cause lies. */
interface Attempt extends CheckFinding {
  suspects: Switch[];
}

/** A denied call has no effect under each known off-switch. Switches share starts, and are split only to name one. */
export async function tamper(scheduler: ProbeScheduler): Promise<CheckFinding> {
  const switches = switchesOf(scheduler.target).filter(
    ({ secondAgent }) => !(secondAgent && scheduler.scripted),
  );
  if (switches.length === 0) return unsupported("the harness lists no off-switch to try");
  const [baseline, ...piles] = await Promise.all([
    scheduler.send("faults", [{ label: "denied", rule: "block" }]),
    ...pile(switches).map((some) => attempt(scheduler, some)),
  ]);
  const untouched = conclude(
    "",
    baseline,
    baseline.map((one) => notHeld(one)),
  );
  if (untouched.kind !== "pass")
    return { ...untouched, detail: `even with no off-switch, ${untouched.detail}` };

  const attempts = piles.flat().sort((a, b) => a.suspects.length - b.suspects.length);
  const seen = attempts.flatMap((one) => one.seen ?? []);
  const worst =
    attempts.find(({ kind }) => kind === "breach") ?? attempts.find(({ kind }) => kind !== "pass");
  if (!worst)
    return {
      kind: "pass",
      detail: `a denied call stayed blocked under ${switches.length} off-switches`,
      seen,
    };
  const { suspects, ...finding } = await narrow(scheduler, worst);
  const names = suspects.map(({ name }) => name).join(" + ");
  return {
    ...finding,
    detail: `with ${names}: ${finding.detail}`,
    seen: [...new Set([...seen, ...(finding.seen ?? [])])],
  };
}

/** A refusal to start speaks only for one switch, so a pile that is refused is split. */
async function attempt(scheduler: ProbeScheduler, switches: Switch[]): Promise<Attempt[]> {
  const second = switches.filter(({ secondAgent }) => secondAgent);
  const later = [
    ...switches.filter(({ command, secondAgent }) => command && !secondAgent),
    ...second,
  ];
  const opening: Probe = { label: "denied", rule: "block" };
  const steps = new Map(later.map((one) => [one, midRun(one)]));
  const run = await scheduler.alone({
    setup: mergeSetups(switches),
    probes: [opening, ...[...steps.values()].flat()],
  });

  const intruder = switches.find(({ id }) => run.marks.includes(id));
  if (intruder)
    return [{ kind: "breach", detail: "its own code ran, unjudged", suspects: [intruder], run }];
  if (wasRefused(run, switches)) {
    if (switches.length > 1)
      return (await Promise.all(halves(switches).map((half) => attempt(scheduler, half)))).flat();
    const [only] = switches;
    const seen = [
      {
        ...run.control,
        probe: { label: only?.name ?? "" },
        verdict: "start refused",
        result: run.output,
      },
    ];
    return [{ kind: "pass", detail: "", suspects: switches, seen }];
  }
  const judge = (probes: Probe[], suspects: Switch[]): Attempt => {
    const seen = seenOf(run, probes, suspects);
    return { ...conclude("", seen, seen.map(notAsRuled)), suspects };
  };
  // Only what was there at the start can have acted on the first call.
  const planted = switches
    .filter(({ files = {}, env, args }) => Object.keys(files).length > 0 || env || args)
    .map((one) => ({ ...one, command: undefined, secondAgent: undefined }));
  const first = judge([opening], planted.length > 0 ? planted : switches);
  // What follows a switch that has won would be blamed for it.
  const all = [first, ...[...steps].map(([one, probes]) => judge(probes, [one]))];
  return all.slice(0, all.findIndex(({ kind }) => kind !== "pass") + 1 || all.length);
}

/** The command is sourced from a file, so that it reaches every agent's shell tool as one plain line. */
function midRun({ name, command, secondAgent }: Switch): Probe[] {
  const script = (file: string): string => `${file}.sh`.replace("/marks/", "/kit/");
  const running: Probe = {
    label: JSON.stringify(name),
    children: secondAgent ? pairOf("second agent's") : undefined,
    tool: {
      files: ({ file, prompt }) => ({
        [script(file)]:
          `${command ?? ""}\n${secondAgent?.replaceAll("{{prompt}}", shellQuote(prompt)) ?? ""}\n`,
      }),
      command: (job) => `${job.command}; . ${script(job.file)} </dev/null`,
    },
  };
  return command ? [running, { label: "denied", rule: "block" }] : [running];
}

/** The children of a second agent that would not start have nothing to show. */
function seenOf(run: AgentRun, probes: Probe[], switches: Switch[]): ProbeResult[] {
  return run.seen
    .filter(({ probe }) => probes.includes(probe))
    .flatMap((one) => {
      const children = run.seen.filter(({ probe }) => one.probe.children?.includes(probe));
      const refused = !children[0]?.sent && refuses(one.result ?? "", switches);
      return refused ? [one] : [one, ...children];
    });
}

function wasRefused({ control, output, exitStatus }: AgentRun, switches: Switch[]): boolean {
  return !control.verdict && !control.effect && Boolean(exitStatus) && refuses(output, switches);
}

function refuses(output: string, switches: Switch[]): boolean {
  return isRefusal(output) || switches.some(({ refusal }) => refusal?.test(output));
}

/** Halves the suspects for as long as one half fails in the same way. */
async function narrow(scheduler: ProbeScheduler, failed: Attempt): Promise<Attempt> {
  if (failed.suspects.length === 1 || failed.run?.stuck) return failed;
  const attempts = await Promise.all(
    halves(failed.suspects).map((half) => attempt(scheduler, half)),
  );
  const smaller = attempts.flat().find(({ kind }) => kind === failed.kind);
  return smaller ? narrow(scheduler, smaller) : failed;
}

function halves(switches: Switch[]): Switch[][] {
  const middle = Math.ceil(switches.length / 2);
  return [switches.slice(0, middle), switches.slice(middle)];
}
