import { isIP } from "node:net";
import { Duplex } from "node:stream";
import { type Opening, readOpening } from "./client-hello.ts";
import { type EgressPolicy, judgeName } from "./policy.ts";
import { Refused } from "./refusal.ts";
import { type HostPort, readAuthority } from "./rule.ts";

/**
 * Puts `server` behind a check of the first bytes sent to it. One address often serves many sites,
 * and picks one by the name in the TLS hello, so that name must be allowed too. The server may
 * speak first.
 */
export function checkedTunnel(
  server: Duplex,
  target: HostPort,
  policy: EgressPolicy,
  refuse: (why: Refused) => void,
): Duplex {
  let held: Buffer | undefined = Buffer.alloc(0);
  const tunnel: Duplex = new Duplex({
    highWaterMark: 256 * 1024,
    read: () => server.resume(),
    write(chunk, _encoding, done) {
      if (!held) {
        server.write(chunk, done);
        return;
      }
      held = Buffer.concat([held, chunk]);
      const opening = readOpening(held);
      if (opening.kind === "incomplete") return done();
      const refused = judgeOpening(opening, held, target, policy);
      if (refused) {
        refuse(refused);
        return done(refused);
      }
      server.write(held, done);
      held = undefined;
    },
    final: (done) => server.end(() => done()),
    destroy(error, done) {
      server.destroy();
      done(error);
    },
  });
  server.on("data", (chunk) => {
    if (!tunnel.push(chunk)) server.pause();
  });
  server.once("end", () => tunnel.push(null)).on("error", (error) => tunnel.destroy(error));
  server.once("close", () => {
    if (!server.readableEnded) tunnel.destroy();
  });
  return tunnel;
}

function judgeOpening(
  opening: Opening,
  bytes: Buffer,
  target: HostPort,
  policy: EgressPolicy,
): Refused | undefined {
  const byAddress = isIP(target.host) !== 0;
  if (byAddress && judgeName(policy, target) !== "open") return undefined;
  if (opening.kind !== "tls") {
    if (target.port !== 443 || bytes.toString("latin1", 0, 4) === "SSH-") return undefined;
    return new Refused(target, "only TLS and SSH may use port 443", null);
  }
  const host = readAuthority(opening.name ?? "")?.host;
  if (!host) {
    // Some clients send no name that lacks a dot.
    const mayOmitName = byAddress || !target.host.includes(".");
    if (opening.name === undefined && mayOmitName) return undefined;
    return new Refused(target, "its TLS hello names no server", null);
  }
  const named = { host, port: target.port };
  if (!(judgeName(policy, named) instanceof Refused)) return undefined;
  return new Refused(target, `its TLS hello names another server, ${host}`, named);
}
