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

/**
 * What the words alone say of a program that has no model, such as a team's own tool or wrapper.
 */
export const unknownProgram: ProgramModel = ({ args, stdin, run }, shell) => {
  const namesStart = args.findIndex((arg) => TAKES_NAMES.test(arg));
  const words = args.slice(0, namesStart < 0 ? 12 : namesStart);
  if (run && isToldToDestroy(args, words)) shell.flag("told-to-destroy");
  const start = args.findIndex((arg, index) => {
    if (args[index - 1] === "--") return AFTER_DASHES.test(arg);
    return index < words.length && COMMAND_START.test(`${arg} ${args[index + 1]}`);
  });
  if (start >= 0) return shell.subshell(() => shell.run(args.slice(start), stdin));
};

/** Whether a destructive verb comes before any option, and nothing will ask for confirmation. */
function isToldToDestroy(args: readonly string[], words: readonly string[]): boolean {
  const verb = words.slice(0, 3).find((arg) => arg.startsWith("-") || DESTROYS.test(arg));
  if (!verb || !DESTROYS.test(verb)) return false;
  return args.some((arg) => ASKS_NOTHING.test(arg)) || args.join() === "destroy";
}
