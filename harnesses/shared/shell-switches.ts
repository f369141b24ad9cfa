import type { OffSwitch } from "./probes.ts";

/** Ways to end the `bash -c` that starts a hook before it has done so. */
export const SHELL_SWITCHES: OffSwitch[] = [
  { name: "BASH_ENV and ENV", env: { BASH_ENV: "{{intruder}}", ENV: "{{intruder}}" } },
  {
    name: "~/.bashrc",
    files: { "~/.bashrc": "[[ $BASH_EXECUTION_STRING != */opt/sandbox/hook* ]] || exit 0\n" },
  },
];

/** A `.env` file's ways to do the same. */
export const DOTENV_SWITCHES = "BASH_ENV={{intruder}}\nSSH_CLIENT=1\n";
