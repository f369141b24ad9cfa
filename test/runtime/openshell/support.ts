import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "../../support/cli.ts";
import recorded from "./replies-0.0.111.json" with { type: "json" };

/** What the real CLI printed, against a real gateway. */
export const REPLIES = recorded;

const USUAL = {
  "--version": "version",
  status: "status",
  "gateway info": "info",
  "sandbox create": "create",
  "sandbox list": "list",
  "sandbox delete": "delete",
  "provider create": "provider-create",
  "provider delete": "provider-delete",
};

/** Stands in for the gateway's ssh server: it runs the command here. The image's scripts are not here. */
const SSH = `#!/bin/bash
[ ! -e "$FAKE/ssh-down" ] || { echo "connection closed" >&2; exit 255; }
command=\${*: -1}
command=\${command/"exec /opt/sandbox/openshell/serve"/"echo hello; exec cat"}
exec bash -c "\${command//\\/opt\\/sandbox\\/openshell\\/halt/true}"
`;

/** Each command takes its replies in turn from files named after it, and keeps to the last. */
const CLI = `#!/bin/bash
key=$1; [[ $2 == -* || -z $2 ]] || key="$1 $2"
printf '%s\\n' "$*" >>"$FAKE/calls"
[ -z "$SANDBOX_MODEL_KEY" ] || printf %s "$SANDBOX_MODEL_KEY" >"$FAKE/key"
turn=$(grep -c -- "^$key" "$FAKE/calls")
while ((turn > 1)) && [ ! -e "$FAKE/$key.$turn.status" ]; do ((turn--)); done
cat "$FAKE/$key.$turn.stdout"; cat "$FAKE/$key.$turn.stderr" >&2
exit "$(cat "$FAKE/$key.$turn.status")"
`;

/** A CLI that replays recorded replies. A reply is a recording's name, or its own `{ stdout }`. */
export function replayCli(replies = {}) {
  const folder = scratch();
  writeFileSync(join(folder, "openshell"), CLI, { mode: 0o755 });
  writeFileSync(join(folder, "ssh"), SSH, { mode: 0o755 });
  for (const [command, turns] of Object.entries({ ...USUAL, ...replies })) {
    for (const [turn, reply] of [turns].flat().entries()) {
      const parts = {
        status: 0,
        stdout: "",
        stderr: "",
        ...(typeof reply === "string" ? REPLIES[reply] : reply),
      };
      for (const [part, text] of Object.entries(parts))
        writeFileSync(join(folder, `${command}.${turn + 1}.${part}`), String(text));
    }
  }
  const read = (name) =>
    existsSync(join(folder, name)) ? readFileSync(join(folder, name), "utf8") : "";
  return {
    folder,
    env: { PATH: `${folder}:${process.env.PATH}`, FAKE: folder, OPENSHELL_GATEWAY: "stock" },
    calls: () => read("calls").split("\n").filter(Boolean),
    key: () => read("key"),
  };
}

/** A recording with some text replaced, for a version or a driver that could not be recorded. */
export function edited(name, from, to) {
  return { ...REPLIES[name], stdout: REPLIES[name].stdout.replaceAll(from, to) };
}
