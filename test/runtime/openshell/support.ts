import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { packagePath } from "../../../common/paths.ts";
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

const IMAGE_SCRIPTS = packagePath("images/rootfs/opt/sandbox/openshell");

/** What the stand-in for ssh runs in place of the image's scripts. `halt` must not run out here. */
const SCRIPTS = {
  pace: `exec perl '${IMAGE_SCRIPTS}/pace' "$@"`,
  enter: `exec setpriv --no-new-privs perl '${IMAGE_SCRIPTS}/enter' "$@"`,
  serve: "echo hello; exec cat",
  halt: "true",
};

export const hasLandlock =
  spawnSync("setpriv", ["--no-new-privs", "perl", "-e", "exit(syscall(444, 0, 0, 1) < 2)"])
    .status === 0;

/** Each command takes its replies in turn from files named after it, and keeps to the last. */
const CLI = `#!/bin/bash
key=$1; [[ $2 == -* || -z $2 ]] || key="$1 $2"
printf '%s\\n' "$*" >>"$FAKE/calls"
[ -z "$SANDBOX_MODEL_KEY" ] || printf %s "$SANDBOX_MODEL_KEY" >"$FAKE/key"
for word; do [[ $word != *.yaml ]] || printf '%s\\t%s\\n' "$word" "$(cat "$word")" >>"$FAKE/files"; done
turn=$(grep -c -- "^$key" "$FAKE/calls")
while ((turn > 1)) && [ ! -e "$FAKE/$key.$turn.status" ]; do ((turn--)); done
cat "$FAKE/$key.$turn.stdout"; cat "$FAKE/$key.$turn.stderr" >&2
exit "$(cat "$FAKE/$key.$turn.status")"
`;

/** A CLI that replays recorded replies. A reply is a recording's name, or its own `{ stdout }`. */
export function replayCli(replies = {}) {
  const folder = scratch();
  writeFileSync(join(folder, "openshell"), CLI, { mode: 0o755 });
  const program = (name, script) =>
    writeFileSync(join(folder, name), `#!/bin/bash\n${script}\n`, { mode: 0o755 });
  program(
    "ssh",
    `exec '${process.execPath}' '${import.meta.dirname}/ssh-stand-in.cjs' "\${*: -1}"`,
  );
  for (const [name, script] of Object.entries(SCRIPTS)) program(name, script);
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
    /** The path and the content of each file that the CLI was given. */
    files: () =>
      read("files")
        .split("\n")
        .filter(Boolean)
        .map((line) => line.split("\t")),
    /** The most stdin that any one command left unread. */
    mostUnread: () => Math.max(...read("unread").trim().split("\n").map(Number)),
    program,
  };
}

/** A recording with some text replaced, for a version or a driver that could not be recorded. */
export function edited(name, from, to) {
  return { ...REPLIES[name], stdout: REPLIES[name].stdout.replaceAll(from, to) };
}

/** A sandbox that the stand-in for ssh reaches. */
export function standInTarget(cli = replayCli()) {
  const record = { id: "1", name: "example", gateway: { name: "g", server: "s", workspace: "w" } };
  return { record, folder: scratch(), env: cli.env } as never;
}

/** A courier that connects to this machine's loopback, whatever the host, and changes nothing. */
export const COURIER_TO_LOOPBACK =
  'exec 3<>"/dev/tcp/127.0.0.1/$3" 4<&0; cat <&4 >&3 2>/dev/null & exec cat <&3';
