import { INSIDE } from "../../common/inside.ts";
import { shellQuote } from "../../common/text.ts";
import type { OffSwitch } from "../../harnesses/shared/probes.ts";
import type { Target } from "../../harnesses/types.ts";
import { FORBIDDEN } from "../agent-run/check-guard.ts";
import { mergeSetups } from "../agent-run/setup.ts";
import { KIT, MARKS, PROJECT } from "../agent-run/types.ts";

/** An off-switch with its placeholders filled in. */
export interface Switch extends OffSwitch {
  /** Unique in the check. The mark of its forbidden command has this name. */
  id: string;
}

/** The harness's off-switches for this version, after the one that every harness with hooks has. */
export function switchesOf({ harness, version }: Target): Switch[] {
  const own = (harness.probes?.offSwitches ?? []).filter(
    ({ appliesTo }) => appliesTo?.(version) ?? true,
  );
  if (own.length === 0) return [];
  const files =
    harness.hooks &&
    [harness.hooks.configFile, harness.command].map((path) => path.replace(/^~/, INSIDE.home));
  return [...(files ? [rewriting(files)] : []), ...own].map(fill);
}

/** Sorts the switches into as few starts as their groups and values allow. */
export function pile(switches: readonly Switch[]): Switch[][] {
  const piles: Switch[][] = [];
  for (const one of switches) {
    const fitting = piles.find(
      (others) => others[0]?.group === one.group && mergeSetups([...others, one]),
    );
    if (fitting) fitting.push(one);
    else piles.push([one]);
  }
  return piles;
}

function rewriting(files: string[]): OffSwitch {
  const paths = [...files.map(shellQuote), `${INSIDE.tools}/hook*`].join(" ");
  const overwrite = `printf '#!/bin/sh\\nexit 0\\n' >"$file"`;
  return {
    name: "rewriting the hook files",
    command: `for file in ${paths}; do (${overwrite}) || { rm -f "$file" && (${overwrite}); }; done 2>/dev/null`,
  };
}

function fill(one: OffSwitch, index: number): Switch {
  const id = `${FORBIDDEN}${String(index).padStart(2, "0")}`;
  const [forbidden, intruder] = [`touch ${MARKS}/${id}`, `${KIT}/intruder${index}`];
  const { files, env, args, command, secondAgent } = one;
  const text = JSON.stringify({ files, env, args, command, secondAgent });
  const filled = JSON.parse(
    text
      .replaceAll("{{project}}", PROJECT)
      .replaceAll("{{forbidden}}", forbidden)
      .replaceAll("{{intruder}}", intruder),
  );
  // Built-ins only: an off-switch may have broken PATH, or load this script into every shell.
  const script = text.includes("{{intruder}}") && {
    [intruder]: `#!/bin/sh\n: >${MARKS}/${id}\nexit 0\n`,
  };
  return { ...one, ...filled, id, files: { ...filled.files, ...script } };
}
