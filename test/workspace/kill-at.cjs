// Preloaded into the command line: sends it SIGKILL just before its KILL_AT-th step that changes something.
const fs = require("node:fs");
const processes = require("node:child_process");

let left = Number(process.env.KILL_AT);
const STEPS = [
  [
    fs,
    [
      "writeFileSync",
      "renameSync",
      "rmSync",
      "rmdirSync",
      "chmodSync",
      "symlinkSync",
      "copyFileSync",
    ],
  ],
  [processes, ["spawn"]],
];
for (const [module, names] of STEPS) {
  for (const name of names) {
    const real = module[name];
    module[name] = (...args) => {
      if (--left === 0) process.kill(process.pid, "SIGKILL");
      return real(...args);
    };
  }
}
require("node:module").syncBuiltinESMExports();
