import { printable } from "../../common/text.ts";

const ESC = "\x1b";
/** A control sequence, a string such as a window's title, or a short escape. */
const SEQUENCE = new RegExp(
  `${ESC}(?:\\[(\\d*)(?!\\d)[0-?]*[ -/]*([@-~])|[\\]P_^X][^\x07${ESC}]*(?:\x07|${ESC}\\\\)|[ -/]*[0-~])`,
  "g",
);

/** Turns what a program drew on a terminal into plain lines. A cursor move becomes a gap. */
export function transcribe(output: string): string {
  let lastRow: string | undefined;
  const gap = (_: string, row: string, final = ""): string => {
    if (!/[ABEFHdf]/.test(final)) return /[CG]/.test(final) ? " " : "";
    const isJump = /[Hf]/.test(final);
    const staysInRow = isJump && row === lastRow;
    lastRow = isJump ? row : undefined;
    return staysInRow ? " " : "\v";
  };
  return printable(output.replace(SEQUENCE, gap).replace(/[\r\v]+\n?/g, "\n"));
}
