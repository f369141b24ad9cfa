import { UNKNOWN } from "../facts.ts";
import type { ShellModel } from "./shell.ts";

/** The words of a brace form whose `{`, `,` and `}` are written as the characters 1, 2 and 3. */
export function expandBraces(shell: ShellModel, text: string): string[] {
  shell.spend(text.length + 1);
  const close = text.indexOf("\x03");
  const open = close < 0 ? -1 : text.lastIndexOf("\x01", close);
  if (open < 0) return [text];
  const choices = text.slice(open + 1, close).split("\x02");
  const items = choices.length > 1 ? choices : [sequence(choices[0] ?? "")];
  const [before, after] = [text.slice(0, open), text.slice(close + 1)];
  return [...new Set(items.flatMap((item) => expandBraces(shell, before + item + after)))];
}

/** One member stands for a whole range, since no rule tells `sda` from `sdb`. */
function sequence(text: string): string {
  const range = /^(-?\w+)\.\.-?\w+/.exec(text);
  if (!range) return `{${text}}`;
  return /\d/.test(text) ? UNKNOWN : (range[1] ?? "");
}
