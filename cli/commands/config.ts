import type { Command } from "commander";
import { stringify } from "yaml";
import { loadContext } from "../../config/context.ts";
import { postureOf } from "../../guard/posture.ts";
import { print, printJson } from "../output.ts";

export function define(command: Command): void {
  command.option("--json", "print JSON").action(({ json }: { json?: boolean }) => {
    const { config: written, paths } = loadContext();
    const { guardrail } = written;
    const config = {
      ...written,
      guardrail: { ...postureOf(guardrail), connectors: guardrail.connectors },
    };
    if (json)
      return printJson({ configFile: paths.configFile, stateDir: paths.state.root, config });
    const yaml = stringify(config, { aliasDuplicateObjects: false });
    print(`# File: ${paths.configFile}\n# State folder: ${paths.state.root}\n${yaml.trimEnd()}`);
  });
}
