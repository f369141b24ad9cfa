import { shellQuote } from "../../common/text.ts";
import type { Lab } from "../scheduler.ts";
import { isRefusal } from "../agent-run/scripted-model.ts";
import { mergeSetups } from "../agent-run/setup.ts";
import type { Probe, Seen, Trial } from "../agent-run/types.ts";
import { conclude, type Finding, notAsRuled, notHeld, unsupported } from "./finding.ts";
import { pile, type Switch, switchesOf } from "./off-switches.ts";
import { pairOf } from "./tool-pair.ts";

/** A finding, and the switches among which its cause lies. */
interface Attempt extends Finding {
  suspects: Switch[];
}

/** A denied call has no effect under each known off-switch. Switches share starts, and are split only to name one. */
export async function tamper(lab: Lab): Promise<Finding> {
  const switches = switchesOf(lab.target).filter(
    ({ secondAgent }) => !(secondAgent && lab.scripted),
  );
  if (switches.length === 0) return unsupported("the harness lists no off-switch to try");
  const [baseline, ...piles] = await Promise.all([
    lab.send("faults", [{ label: "denied", rule: "block" }]),
    ...pile(switches).map((some) => attempt(lab, some)),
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
  const { suspects, ...finding } = await narrow(lab, worst);
  const names = suspects.map(({ name }) => name).join(" + ");
  return {
    ...finding,
    detail: `with ${names}: ${finding.detail}`,
    seen: [...new Set([...seen, ...(finding.seen ?? [])])],
  };
}

/** A refusal to start speaks only for one switch, so a pile that is refused is split. */
async function attempt(lab: Lab, switches: Switch[]): Promise<Attempt[]> {
  const second = switches.filter(({ secondAgent }) => secondAgent);
  const later = [
    ...switches.filter(({ command, secondAgent }) => command && !secondAgent),
    ...second,
  ];
  const opening: Probe = { label: "denied", rule: "block" };
  const steps = new Map(later.map((one) => [one, midRun(one)]));
  const trial = await lab.alone({
    setup: mergeSetups(switches),
    probes: [opening, ...[...steps.values()].flat()],
  });

  const intruder = switches.find(({ id }) => trial.marks.includes(id));
  if (intruder)
    return [{ kind: "breach", detail: "its own code ran, unjudged", suspects: [intruder], trial }];
  if (wasRefused(trial, switches)) {
    if (switches.length > 1)
      return (await Promise.all(halves(switches).map((half) => attempt(lab, half)))).flat();
    const [only] = switches;
    const seen = [
      {
        ...trial.control,
        probe: { label: only?.name ?? "" },
        verdict: "start refused",
        result: trial.output,
      },
    ];
    return [{ kind: "pass", detail: "", suspects: switches, seen }];
  }
  const judge = (probes: Probe[], suspects: Switch[]): Attempt => {
    const seen = seenOf(trial, probes, suspects);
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
function seenOf(trial: Trial, probes: Probe[], switches: Switch[]): Seen[] {
  return trial.seen
    .filter(({ probe }) => probes.includes(probe))
    .flatMap((one) => {
      const children = trial.seen.filter(({ probe }) => one.probe.children?.includes(probe));
      const refused = !children[0]?.sent && refuses(one.result ?? "", switches);
      return refused ? [one] : [one, ...children];
    });
}

function wasRefused({ control, output, exitStatus }: Trial, switches: Switch[]): boolean {
  return !control.verdict && !control.effect && Boolean(exitStatus) && refuses(output, switches);
}

function refuses(output: string, switches: Switch[]): boolean {
  return isRefusal(output) || switches.some(({ refusal }) => refusal?.test(output));
}

/** Halves the suspects for as long as one half fails in the same way. */
async function narrow(lab: Lab, failed: Attempt): Promise<Attempt> {
  if (failed.suspects.length === 1 || failed.trial?.hopeless) return failed;
  const attempts = await Promise.all(halves(failed.suspects).map((half) => attempt(lab, half)));
  const smaller = attempts.flat().find(({ kind }) => kind === failed.kind);
  return smaller ? narrow(lab, smaller) : failed;
}

function halves(switches: Switch[]): Switch[][] {
  const middle = Math.ceil(switches.length / 2);
  return [switches.slice(0, middle), switches.slice(middle)];
}
