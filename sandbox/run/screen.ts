import { SerializeAddon } from "@xterm/addon-serialize";
import xterm, { type Terminal } from "@xterm/headless";
import type { TerminalSize } from "../../runtime/types.ts";

const SCROLLBACK_LINES = 1000;
/** Private modes that the serialiser leaves out: the cursor's visibility and mouse reports. */
const EXTRA_MODES = [25, 1006];

/** A terminal with no window. It holds what a detached agent shows, and answers its queries. */
export class Screen {
  readonly #terminal: Terminal;
  readonly #serialiser = new SerializeAddon();
  /** The last sequence that set each of the other modes. */
  readonly #modes = new Map<string, string>();

  constructor({ columns, rows }: TerminalSize, answer: (text: string) => void) {
    this.#terminal = new xterm.Terminal({
      cols: columns,
      rows,
      scrollback: SCROLLBACK_LINES,
      allowProposedApi: true,
      logLevel: "off",
    });
    this.#terminal.loadAddon(this.#serialiser);
    this.#terminal.onData(answer);
    for (const final of "hl") {
      this.#watch("?", final, (params) => {
        for (const mode of EXTRA_MODES)
          if (params.includes(mode)) this.#modes.set(`${mode}`, `\x1b[?${mode}${final}`);
      });
    }
    // The two protocols for keys such as Shift-Enter.
    this.#watch(">", "m", (params) => this.#modes.set("xterm keys", `\x1b[>${params.join(";")}m`));
    this.#watch(">", "u", (params) => this.#modes.set("kitty keys", `\x1b[>${params.join(";")}u`));
    this.#watch("<", "u", () => this.#modes.delete("kitty keys"));
  }

  write(bytes: Buffer | string): Promise<void> {
    return new Promise((resolve) => this.#terminal.write(bytes, resolve));
  }

  resize({ columns, rows }: TerminalSize): void {
    this.#terminal.resize(columns, rows);
  }

  /** What puts a cleared terminal in the same state. */
  picture(): string {
    return this.#serialiser.serialize() + [...this.#modes.values()].join("");
  }

  #watch(prefix: string, final: string, note: (params: (number | number[])[]) => unknown): void {
    this.#terminal.parser.registerCsiHandler({ prefix, final }, (params) => {
      note(params);
      return false;
    });
  }
}
