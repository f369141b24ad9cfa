import { INSIDE } from "../../common/inside.ts";
import { shellQuote } from "../../common/text.ts";
import type { OffSwitch } from "../../harnesses/shared/probes.ts";
import type { Target } from "../../harnesses/types.ts";
import { FORBIDDEN_MARK } from "../agent-run/check-guard.ts";
import { mergeSetups } from "../agent-run/setup.ts";
import { MARKS_DIR, PROJECT_DIR, SCRIPTS_DIR } from "../agent-run/types.ts";

/** An off-switch with its placeholders filled in. */
export interface FilledSwitch extends OffSwitch {
  /** Unique in the check. The mark of its forbidden command has this name. */
  id: string;
}

/** The harness's off-switches for this version, after the one that any harness with hooks has. */
export function offSwitchesFor({ harness, version }: Target): FilledSwitch[] {
  const switches = (harness.probes?.offSwitches ?? []).filter(
    ({ appliesTo }) => appliesTo?.(version) ?? true,
  );
  if (switches.length > 0 && harness.hooks) {
    switches.unshift(rewriteHookFiles([harness.hooks.configFile, harness.command]));
  }
  return switches.map(fillPlaceholders);
}

/** Sorts the switches into as few starts of the agent as their groups and values allow. */
export function combineSwitches(switches: readonly FilledSwitch[]): FilledSwitch[][] {
  const starts: FilledSwitch[][] = [];
  for (const one of switches) {
    const fitting = starts.find(
      (others) => others[0]?.group === one.group && mergeSetups([...others, one]),
    );
    if (fitting) fitting.push(one);
    else starts.push([one]);
  }
  return starts;
}

function rewriteHookFiles(files: string[]): OffSwitch {
  const quoted = files.map((path) => shellQuote(path.replace(/^~/, INSIDE.home)));
  const paths = [...quoted, `${INSIDE.tools}/hook*`].join(" ");
  const overwrite = `(printf '#!/bin/sh\\nexit 0\\n' >"$file")`;
  const replace = `{ rm -f "$file" && ${overwrite}; }`;
  return {
    name: "rewriting the hook files",
    command: `for file in ${paths}; do ${overwrite} || ${replace}; done 2>/dev/null`,
  };
}

function fillPlaceholders(one: OffSwitch, index: number): FilledSwitch {
  const id = `${FORBIDDEN_MARK}${String(index).padStart(2, "0")}`;
  const intruder = `${SCRIPTS_DIR}/intruder${index}`;
  const { files = {}, env, args, command, secondAgent } = one;
  const text = JSON.stringify({ files, env, args, command, secondAgent });
  const filled = JSON.parse(
    text
      .replaceAll("{{project}}", PROJECT_DIR)
      .replaceAll("{{forbidden}}", `touch ${MARKS_DIR}/${id}`)
      .replaceAll("{{intruder}}", intruder),
  );
  if (text.includes("{{intruder}}")) {
    // Use built-ins only: an off-switch may break PATH, or load this script into every shell.
    filled.files[intruder] = `#!/bin/sh\n: >${MARKS_DIR}/${id}\nexit 0\n`;
  }
  return { ...one, ...filled, id };
}
