import { spawn } from "node:child_process";
import { fstatSync } from "node:fs";
import type { Socket } from "node:net";
import { SandboxError } from "../../common/errors.ts";
import { packagePath } from "../../common/paths.ts";
import type { Context } from "../../config/context.ts";
import type { RunRequest } from "../../sandbox/run/request.ts";
import type { SandboxRecord } from "../../sandbox/state/record.ts";
import { print } from "../output.ts";
import { joinProcess } from "../sandboxes/join.ts";

/** Has a copy of this program serve the sandbox. With `--detach` it prints the name, and otherwise joins the agent. */
export async function startInBackground(
  { env, paths }: Context,
  request: RunRequest,
): Promise<number> {
  const { detach } = request.options;
  const input = fstatSync(0);
  // The request goes as a message, so that no prompt or variable stays in the process list.
  const host = spawn(
    process.execPath,
    ["--", packagePath("dist", "sandbox.js"), "run", request.harness, "--as-host"],
    {
      env,
      detached: true,
      stdio: [
        detach && (input.isFIFO() || input.isFile()) ? "inherit" : "ignore",
        "ignore",
        "pipe",
        "ipc",
      ],
    },
  );
  host.stderr?.pipe(process.stderr, { end: false });
  host.send(request, () => {});
  const outcome = await new Promise<SandboxRecord | number>((resolve, reject) => {
    host.once("message", (record: SandboxRecord) => resolve(record)).once("error", reject);
    host.once("close", (status, signal) =>
      status === null
        ? reject(
            new SandboxError(
              `The background process was ended by ${signal} before the agent started.`,
            ),
          )
        : resolve(status),
    );
  });
  if (typeof outcome === "number") return outcome;
  // Its notices came before its message, but on another pipe.
  await new Promise(setImmediate);
  (host.stderr as Socket).destroy();
  host.unref();
  try {
    if (!detach) {
      const { terminal, prompt } = request.job;
      return await joinProcess(
        paths.state,
        outcome,
        { kind: "attach", terminal },
        prompt !== undefined,
      );
    }
    print(outcome.name);
    return 0;
  } finally {
    if (host.connected) host.disconnect();
  }
}
