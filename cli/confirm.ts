import { usageError } from "../common/errors.ts";

/** Asks a yes-or-no question. With no terminal it throws, and names the `flag` that agrees. */
export async function confirm(question: string, flag: string): Promise<boolean> {
  if (!canAsk()) {
    throw usageError(`${question} There is no terminal to ask on.`, `To agree, add ${flag}`);
  }
  const prompts = await import("@clack/prompts");
  return (
    (await prompts.confirm({ message: question, initialValue: false, output: process.stderr })) ===
    true
  );
}

export function canAsk(): boolean {
  return process.stdin.isTTY === true && process.stderr.isTTY === true;
}
