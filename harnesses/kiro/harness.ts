import { packagePath } from "../../common/paths.ts";
import { archiveDownload, MACHINES } from "../shared/downloads.ts";
import { jsonFile } from "../shared/recipe.ts";
import type { Harness } from "../types.ts";
import { AGENT, hooks } from "./hooks.ts";
import lock from "./lock.json" with { type: "json" };
import { probes } from "./probes.ts";
import { tools } from "./tools.ts";

const RELEASES = "https://prod.download.cli.kiro.dev/stable";

/** It talks only to its vendor's service, but can replay a model's turns from a file, which is how it is checked. */
export const kiro: Harness = {
  name: "kiro",
  title: "Kiro CLI",
  pin: "2.24.1",
  recipe: {
    folder: packagePath("harnesses/kiro"),
    downloads: (version, architecture) =>
      archiveDownload(
        "kiro.tgz",
        `${RELEASES}/${version}/kirocli-${MACHINES[architecture]}-linux.tar.gz`,
        lock,
      ),
    files: () => jsonFile(hooks.configFile, AGENT),
  },
  command: "/usr/local/bin/kiro-cli",
  launch: ({ headless, prompt, safe, model, args }) => ({
    args: [
      ...(safe ? [] : ["--trust-all-tools"]),
      ...(model ? [`--model=${model}`] : []),
      ...(headless ? ["--no-interactive"] : []),
      ...args,
      ...(prompt === undefined ? [] : ["--", prompt]),
    ],
    env: {},
  }),
  resumeArgs: (id) => ["--resume-id", id],
  providers: [],
  tools,
  hooks,
  probes,
};
