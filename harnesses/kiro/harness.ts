import { usageError } from "../../common/errors.ts";
import { packagePath } from "../../common/paths.ts";
import {
  argsIf,
  promptArgs,
  skipsPrompts,
  splitSubcommand,
  valueArgs,
  words,
} from "../shared/arguments.ts";
import { archiveDownload, MACHINES } from "../shared/downloads.ts";
import { jsonFile } from "../shared/recipe.ts";
import type { Harness, Launch, LaunchOptions } from "../types.ts";
import { hooks, KIRO_PROFILE } from "./hooks.ts";
import lock from "./lock.json" with { type: "json" };
import { probes } from "./probes.ts";
import { tools } from "./tools.ts";

const RELEASES = "https://prod.download.cli.kiro.dev/stable";

/** Subcommands that hold no conversation. The launcher lets only these pass without its profile. */
const SUBCOMMANDS = words(`
  agent diagnostic help login logout mcp profile settings version whoami
`);

/**
 * It talks only to its vendor's service, but can replay a model's turns from a file, which is how
 * it is checked.
 */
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
    files: () => jsonFile(hooks.configFile, KIRO_PROFILE),
  },
  command: "/usr/local/bin/kiro-cli",
  launch,
  resumeArgs: (id) => ["--resume-id", id],
  providers: [],
  tools,
  hooks,
  probes,
};

function launch(options: LaunchOptions): Launch {
  const { headless, prompt, model, args } = options;
  const { subcommand = "chat", rest } = splitSubcommand(args, ["chat", "acp", ...SUBCOMMANDS]);
  if (subcommand === "acp") {
    throw usageError("kiro-cli acp lets its client choose a profile with no hooks.", "Use chat.");
  }
  if (subcommand !== "chat") return { args: [subcommand, ...rest], env: {} };
  return {
    args: [
      ...argsIf(
        skipsPrompts(options, ["--trust-tools", "--trust-all-tools", "-a"]),
        "--trust-all-tools",
      ),
      ...valueArgs("--model", model),
      ...argsIf(headless, "--no-interactive"),
      ...rest,
      ...promptArgs(prompt),
    ],
    env: {},
  };
}
