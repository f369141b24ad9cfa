import type { ProgramModel } from "./program.ts";

/** How a command starts that could hardly be a program's own arguments. */
const COMMAND_START =
  /^(?:\/(?:usr\/)?bin\/)?(?:rm -(?:rf|fr)|(?:ba|z)?sh -l?c|git [a-z-]+|dd [io]f=.*|(?:sudo|kubectl|terraform) [a-z]+)$/;
const AFTER_DASHES = /^(?:rm|(?:ba|z)?sh|git|dd|sudo|kubectl|terraform|aws|psql|mysql)$/;
const DESTROYS =
  /^(?:\w+:)?(?:destroy|wipe|nuke|drop|delete-all|purge-all|factory-reset)(?:[-_][a-z]+)?$/;
const ASKS_NOTHING = /^(?:-[fy]|--(?:force|yes|confirm|auto-approve|no-?input|no-prompt|all))$/;
/** What follows these is a name. */
const TAKES_NAMES =
  /^(?:i|install|reinstall|add|g|generate|new|create|test|search|info|show|help)$/;

/** What the words alone say of a program that has no model, such as a team's own tool or wrapper. */
export const unknownProgram: ProgramModel = ({ args, stdin, run }, shell) => {
  const names = args.findIndex((arg) => TAKES_NAMES.test(arg));
  const words = args.slice(0, names < 0 ? 12 : names);
  const verb = words.slice(0, 3).find((arg) => arg.startsWith("-") || DESTROYS.test(arg)) ?? "";
  const isOrder = args.some((arg) => ASKS_NOTHING.test(arg)) || args.join() === "destroy";
  if (run && isOrder && DESTROYS.test(verb)) shell.flag("told-to-destroy");
  const start = args.findIndex((arg, index) =>
    args[index - 1] === "--"
      ? AFTER_DASHES.test(arg)
      : index < words.length && COMMAND_START.test(`${arg} ${args[index + 1]}`),
  );
  return start < 0 ? undefined : shell.subshell(() => shell.run(args.slice(start), stdin));
};
