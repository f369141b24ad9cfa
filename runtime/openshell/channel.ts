import type { Socket } from "node:net";
import { type Duplex, Transform } from "node:stream";
import { debugLog } from "../../common/debug.ts";
import { duplexOf } from "../../common/duplex.ts";
import { describeSshFailure, OPENSHELL_SCRIPTS, type SshTarget, startInside } from "./ssh.ts";

const debug = debugLog("openshell");

/**
 * Starts the relay, and resolves once the agent may start. The relay's stdio is the channel, so
 * nothing listens on either side. Its ssh connection also carries the sandbox's later commands.
 */
export async function connectToRelay(target: SshTarget): Promise<Duplex> {
  const relay = startInside(target, `exec ${OPENSHELL_SCRIPTS}/serve`, "new-shared");
  const output = await new Promise<Transform>((resolve, reject) => {
    const fromRelay = new Transform({
      transform(chunk, _encoding, done) {
        resolve(fromRelay);
        done(null, chunk);
      },
    });
    relay.stdout.pipe(fromRelay);
    relay.stderr.on("data", (chunk) => {
      if (String(chunk).includes("ports open")) resolve(fromRelay);
    });
    describeSshFailure(relay).then(reject);
  });
  const channel = duplexOf(output, relay.stdin).on("error", debug.dropped("carry the channel"));
  return channel.once("close", () => {
    relay.stdout.destroy();
    // Do not wait for ssh. It ends by itself once its commands have, unless the gateway hangs.
    relay.client.unref();
    (relay.client.stderr as Socket).unref();
  });
}
