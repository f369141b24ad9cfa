import { type Item, isText, withContent } from "../fs/version.ts";
import { LEFT_OUT, withoutSecrets } from "./secrets.ts";

/** Puts the user's secrets back into files that the agent saw, and changed, without them. */
export class SecretRestorer {
  /** The real lines, by how the agent saw them and then by their file. */
  readonly #lines = new Map<string, Map<string, string[]>>();

  /** Learns the secrets in one of the user's files, and gives the file as the agent would see it. */
  learn(path: string, item: Item): Item {
    const { version, content } = item;
    if (!isText(content) || version.kind !== "file") return item;
    const shown = withoutSecrets(path, content);
    if (!shown || shown === content) return item;
    // Leaving a secret out never adds or removes a line.
    const realLines = linesOf(content);
    for (const [index, line] of linesOf(shown).entries()) {
      const real = realLines[index] ?? line;
      if (real === line) continue;
      const byFile = this.#lines.get(coreOf(line)) ?? new Map<string, string[]>();
      byFile.set(path, [...(byFile.get(path) ?? []), coreOf(real)]);
      this.#lines.set(coreOf(line), byFile);
    }
    return withContent(version, shown);
  }

  /**
   * The agent's version with its secrets back. `undefined`: it has changed a line that holds one,
   * or added or removed one of several that look alike, so there is no telling which belongs where.
   */
  restore(path: string, item: Item): Item | undefined {
    const { version, content } = item;
    if (this.#lines.size === 0 || !isText(content) || !content.includes(LEFT_OUT)) return item;
    const lines = linesOf(content);
    const cores = lines.map(coreOf);
    for (const core of new Set(cores.filter((one) => one.includes(LEFT_OUT)))) {
      const real = this.#realLines(path, core);
      const places = [...cores.keys()].filter((index) => cores[index] === core);
      if (real?.length !== places.length) return undefined;
      for (const [turn, index] of places.entries()) {
        lines[index] = (lines[index] ?? "").replace(core, () => real[turn] ?? core);
      }
    }
    return withContent(version, Buffer.from(lines.join("\n"), "latin1"));
  }

  /** Those of the same file, or for a file that was moved, those of the only one that has them. */
  #realLines(path: string, core: string): string[] | undefined {
    const byFile = this.#lines.get(core);
    if (byFile?.size === 1) return [...byFile.values()][0];
    return byFile?.get(path);
  }
}

/** In this encoding every byte comes back as it was. */
function linesOf(bytes: Buffer): string[] {
  return bytes.toString("latin1").split("\n");
}

/** A line less its indentation and a final comma, which an edit beside it can change. */
function coreOf(line: string): string {
  return line.trim().replace(/,$/, "");
}
