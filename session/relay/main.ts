// The relay's program. It exits when its stdin closes, so no sandbox outlives its host process.
import { debugLog } from "../../common/debug.ts";
import { duplexOf } from "../../common/duplex.ts";
import { INSIDE } from "../../common/inside.ts";
import { type RelayListener, startRelay } from "./relay.ts";

const debug = debugLog("relay");

// On OpenShell the agent has the relay's uid, and may be able to signal it. So take a name that
// `pkill node` does not match, and outlast the usual signals. SIGUSR1 would open Node's debugger.
process.title = "sandbox-relay";
for (const signal of ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2"]) {
  process.on(signal, () => debug(`ignored ${signal}`));
}

process.stdin.once("end", () => process.exit());
startRelay(duplexOf(process.stdin, process.stdout), chooseListeners())
  .then((relay) => relay.closed)
  .then(() => process.exit());

/** Takes the sockets that `init` has opened, or else the ports to open. */
function chooseListeners(): Record<string, RelayListener> {
  if (process.env.LISTEN_FDS === "3")
    return { hook: { fd: 3 }, model: { fd: 4 }, egress: { fd: 5 } };
  const { hook, model, egress } = INSIDE.ports;
  return { hook: { port: hook }, model: { port: model }, egress: { port: egress } };
}
