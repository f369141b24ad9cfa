import { type Duplex, Transform } from "node:stream";
import { duplexOf } from "../../common/duplex.ts";
import { describeSshFailure, OPENSHELL_SCRIPTS, type SshTarget, ssh } from "./ssh.ts";

/**
 * Starts the relay, and resolves once the agent may start. Its stdio is the channel, so nothing listens for it on
 * either side. The connection also carries the sandbox's later commands.
 */
export async function openChannel(link: SshTarget): Promise<Duplex> {
  const relay = ssh(link, `exec ${OPENSHELL_SCRIPTS}/serve`, ["-M"]);
  const failure = describeSshFailure(relay);
  const readable = await new Promise<Transform>((resolve, reject) => {
    const heard = new Transform({
      transform(chunk, _encoding, done) {
        resolve(heard);
        done(null, chunk);
      },
    });
    relay.stdout.pipe(heard);
    relay.stderr.on("data", (chunk) => String(chunk).includes("ports open") && resolve(heard));
    failure.then(reject);
  });
  const channel = duplexOf(readable, relay.stdin).on("error", () => {});
  return channel.once("close", () => {
    relay.stdout.destroy();
    // It ends by itself once its commands have, unless the gateway hangs.
    relay.unref();
    (relay.stderr as Duplex & { unref(): void }).unref();
  });
}
