import { print, printError, printJson } from "../output.ts";

/** Acts on all the names at once, and prints those for which it worked. */
export async function forEachName(
  names: readonly string[],
  json: boolean,
  act: (name: string) => Promise<void>,
): Promise<void> {
  const done: string[] = [];
  const attempt = async (name: string): Promise<void> => {
    try {
      await act(name);
      done.push(name);
    } catch (error) {
      process.exitCode = printError(error);
    }
  };
  await Promise.all([...new Set(names.map((name) => name.toLowerCase()))].map(attempt));
  if (json) printJson(done.sort());
  else done.sort().forEach(print);
}
