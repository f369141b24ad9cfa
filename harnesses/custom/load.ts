import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { codeOf, usageError } from "../../common/errors.ts";
import { readTextIfPresent } from "../../common/files.ts";
import { parseYaml } from "../../common/yaml.ts";
import type { Harness } from "../types.ts";
import { descriptionSchema } from "./description.ts";
import { describedHarness } from "./harness.ts";

const DESCRIPTION = /^harness\.ya?ml$/i;
/** It becomes part of an image's tag and a container's name. */
const NAME = /^(?=.{2,30}$)[a-z][a-z0-9]*(-[a-z0-9]+)*$/;

/**
 * The user's own agents: one for each folder in `parent`. None may take the name of one in
 * `builtIn`.
 */
export function loadCustomHarnesses(parent: string, builtIn: readonly Harness[]): Harness[] {
  const entries = entriesOf(parent);
  if (entries.some((entry) => DESCRIPTION.test(entry))) {
    throw usageError(
      `harness_dir: ${parent} is one agent's folder.`,
      "Name the folder that holds it.",
    );
  }
  const schema = descriptionSchema();
  const taken = new Map(
    builtIn.flatMap(({ name, title, aliases = [] }) => [name, ...aliases].map((n) => [n, title])),
  );
  const folders = entries.filter((entry) =>
    statSync(join(parent, entry), { throwIfNoEntry: false })?.isDirectory(),
  );
  return folders.map((entry) => {
    const [folder, name] = [join(parent, entry), entry.toLowerCase()];
    if (!NAME.test(name)) {
      throw usageError(
        `${folder} cannot name an agent.`,
        "Use 2 to 30 letters, digits and hyphens, a letter first.",
      );
    }
    if (taken.has(name)) {
      throw usageError(
        `${folder}: "${name}" already names ${taken.get(name)}.`,
        "Rename the folder.",
      );
    }
    taken.set(name, folder);
    const files = entriesOf(folder);
    const description = files.find((file) => DESCRIPTION.test(file));
    if (!description || !files.includes("Dockerfile")) {
      const missing = description ? "Dockerfile" : "harness.yaml";
      throw usageError(
        `${folder} has no ${missing}.`,
        "Each agent's folder needs a harness.yaml and a Dockerfile.",
      );
    }
    const file = join(folder, description);
    return describedHarness(name, folder, parseYaml(readTextIfPresent(file) ?? "", schema, file));
  });
}

function entriesOf(folder: string): string[] {
  try {
    return readdirSync(folder)
      .filter((name) => !name.startsWith("."))
      .sort();
  } catch (error) {
    throw usageError(`harness_dir: ${folder} is not a readable folder (${codeOf(error)}).`);
  }
}
