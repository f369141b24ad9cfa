import { once } from "../../common/once.ts";
import type { GroupedFacts } from "./grouped-facts.ts";
import { wildcard } from "./wildcard.ts";

type Test = (args: readonly string[]) => boolean;

/**
 * Matches patterns such as `git push --force|-f !--dry-run`: the program, its first operands in
 * order (`...` skips any, `$` is the end), options in any place, and after `!` what must be absent.
 */
export function matchRun(patterns: readonly string[]): (facts: GroupedFacts) => string | undefined {
  const byName = new Map<string, Test[]>();
  const byShape: [RegExp, Test][] = [];
  for (const pattern of patterns) {
    const [names = "", ...tokens] = pattern.trim().split(/\s+/);
    const compiled = once(() => compile(tokens));
    const test: Test = (args) => compiled()(args);
    for (const name of names.toLowerCase().split("|")) {
      if (name.includes("*")) byShape.push([new RegExp(wildcard(name)), test]);
      else byName.set(name, [...(byName.get(name) ?? []), test]);
    }
  }
  return ({ runs }) => {
    for (const [name, group] of runs) {
      let tests = byName.get(name);
      for (const [shape, test] of byShape) if (shape.test(name)) tests = [...(tests ?? []), test];
      if (!tests) continue;
      const run = group.find(({ args }) => tests.some((test) => test(args)));
      if (run) return [name, ...run.args.slice(0, 40)].join(" ");
    }
    return undefined;
  };
}

function compile(tokens: readonly string[]): Test {
  const steps: Step[] = [];
  const tests: Test[] = [];
  for (const token of tokens) {
    if (token.startsWith("!")) {
      const present = hasOption(token.slice(1));
      tests.push((args) => !present(args));
    } else if (token.startsWith("-")) tests.push(hasOption(token));
    else if (token === "..." || token === "$") steps.push(token);
    else steps.push(new RegExp(wildcard(token), "i"));
  }
  // Look for each word first. Most commands lack one of the words altogether, which is quicker to
  // see than their order.
  const words = steps.filter((step) => step instanceof RegExp);
  return (args) =>
    words.every((word) => args.some((arg) => word.test(arg))) &&
    tests.every((test) => test(args)) &&
    operandsMatch(steps, args);
}

/**
 * Looks for an option in any place. `-f` is also found in `-xfd`, `--force` in `--force=true`, and
 * `--replicas=0` in `--replicas 0`.
 */
function hasOption(token: string): Test {
  const letters = token.split("|").flatMap((item) => /^-([A-Za-z])$/.exec(item)?.[1] ?? []);
  const whole = new RegExp(wildcard(token));
  const valued = token.includes("=");
  return (args) =>
    args.some((arg, index) => {
      if (whole.test(arg)) return true;
      if (!arg.startsWith("-")) return false;
      const isCluster = /^-(?![A-Z]{3})[A-Za-z0-9]{2,8}$/.test(arg);
      if (isCluster && letters.some((letter) => arg.includes(letter))) return true;
      const equals = arg.indexOf("=");
      if (equals < 0) return valued && whole.test(`${arg}=${args[index + 1]}`);
      return !/=(false|none)$/i.test(arg) && whole.test(arg.slice(0, equals));
    });
}

type Step = RegExp | "..." | "$";

/**
 * Whether the operands match the steps in order. A word after an option may be that option's value,
 * so both readings are followed at once.
 */
function operandsMatch(steps: readonly Step[], args: readonly string[]): boolean {
  const reachable = (state: number): number[] =>
    steps[state] === "..." ? [state, ...reachable(state + 1)] : [state];
  let states = reachable(0);
  let afterOption = false;
  for (const arg of args) {
    if (states.length === 0 || states.includes(steps.length)) break;
    if (arg.startsWith("-") && arg.length > 1) {
      afterOption = !arg.includes("=") && arg !== "--";
      continue;
    }
    const next = new Set<number>();
    for (const state of states) {
      const step = steps[state];
      if (step === "..." || (afterOption && step !== "$"))
        for (const same of reachable(state)) next.add(same);
      if (step instanceof RegExp && step.test(arg))
        for (const later of reachable(state + 1)) next.add(later);
    }
    states = [...next];
    afterOption = false;
  }
  return states.some((state) => state === steps.length || steps[state] === "$");
}
