import { type ProgramModels, parseOptions } from "./program.ts";

/** Programs that change who may use a file. */
export const PERMISSIONS: ProgramModels = {
  "chmod chown chgrp chattr setfacl chflags chcon"({ name, args, run }, shell) {
    const { operands, has } = parseOptions(args, name === "setfacl" ? "-m -x" : "");
    const [setting = ""] = operands;
    const recursive = has("-R --recursive");
    if (name === "chmod") {
      if (run && opensUp(setting, recursive)) shell.flag("world-writable");
      if (!recursive && restoresUsualModes(operands)) return "";
    }
    // A mode such as `-x` looks like an option, so the first operand is dropped only if it is no
    // path.
    for (const path of operands.filter((operand, index) => index > 0 || /^[/~.]/.test(operand))) {
      const toItsUser =
        name === "chown" && shell.resolve(path) === `/home/${setting.split(":")[0]}`;
      if (!toItsUser) shell.touch(recursive ? "chmod-tree" : "chmod", path);
    }
    return "";
  },
};

/** Whether `chmod` only gives system files their usual mode, which harms nothing. */
function restoresUsualModes([mode = "", ...paths]: readonly string[]): boolean {
  return paths.length > 0 && paths.every((path) => hasUsualMode(path, mode));
}

function hasUsualMode(path: string, mode: string): boolean {
  if (/^0?644$/.test(mode))
    return /^\/etc\/(?:passwd|group|hosts|fstab|resolv\.conf|ssh\/sshd_config)$/.test(path);
  return /^(?:0?755|a?\+x)$/.test(mode) && /^\/(?:usr\/bin\/|var\/log$)/.test(path);
}

/**
 * Whether a mode, however it is spelt, lets everyone write and run a file, or write a whole tree.
 */
function opensUp(mode: string, recursive: boolean): boolean {
  // 1777 is the mode of /tmp.
  if (/^[0-7]{3,5}$/.test(mode))
    return recursive ? /[2367]$/.test(mode) : /(?<!1\d\d)7$/.test(mode);
  const granted = mode
    .split(",")
    .map((clause) => /^[ug]*[ao][ugo]*[+=](\w+)$/.exec(clause)?.[1] ?? "");
  const rights = granted.join("");
  return rights.includes("w") && (recursive || rights.includes("x"));
}
