import type { Progress } from "../common/progress.ts";
import { oneLine } from "../common/text.ts";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const CLEAR_LINE = "\r\x1b[2K";

interface ProgressOutput {
  write(text: string): unknown;
  isTTY?: boolean;
  columns?: number;
}

/** One live line on a terminal; elsewhere a plain line when a step starts and one when it ends. */
export function createProgress(
  stream: ProgressOutput = process.stderr,
  env = process.env,
): Progress {
  const live = stream.isTTY && !env.CI && env.TERM !== "dumb";
  const running = new Set<{ title: string; detail: string }>();
  let frame = 0;

  const draw = (): void => {
    const text = [...running]
      .map(({ title, detail }) => (detail ? `${title}: ${detail}` : title))
      .join(" | ");
    const line =
      text && oneLine(`${SPINNER[frame++ % SPINNER.length]} ${text}`, (stream.columns || 80) - 1);
    stream.write(CLEAR_LINE + line);
  };

  return {
    async step(title, work) {
      const step = { title, detail: "" };
      const started = performance.now();
      running.add(step);
      const timer = live ? setInterval(draw, 100) : undefined;
      if (!live) stream.write(`${oneLine(title)} ...\n`);
      let outcome = "failed";
      try {
        const result = await work((text) => {
          step.detail = text;
        });
        outcome = "done";
        return result;
      } finally {
        clearInterval(timer);
        running.delete(step);
        const seconds = ((performance.now() - started) / 1000).toFixed(1);
        stream.write(`${live ? CLEAR_LINE : ""}${oneLine(title)}: ${outcome} (${seconds} s)\n`);
      }
    },
  };
}
