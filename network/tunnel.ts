import { isIP } from "node:net";
import { Duplex } from "node:stream";
import { type Opening, readOpening } from "./client-hello.ts";
import { type EgressPolicy, judgeName } from "./policy.ts";
import { Refused } from "./refusal.ts";
import { type HostPort, readAuthority } from "./rule.ts";

/**
 * `server`, behind a check of the first bytes sent to it. One address often serves many sites, and picks one by
 * the name in the TLS hello, so that name must be allowed too. The server may speak first.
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
      if (!held) return void server.write(chunk, done);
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
  server.on("data", (chunk) => tunnel.push(chunk) || server.pause());
  server.once("end", () => tunnel.push(null)).on("error", (error) => tunnel.destroy(error));
  server.once("close", () => server.readableEnded || tunnel.destroy());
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
    const expected = target.port !== 443 || bytes.toString("latin1", 0, 4) === "SSH-";
    return expected ? undefined : new Refused(target, "only TLS and SSH may use port 443", null);
  }
  const host = readAuthority(opening.name ?? "")?.host;
  if (!host) {
    // Some clients send no name that lacks a dot.
    const excused = opening.name === undefined && (byAddress || !target.host.includes("."));
    return excused ? undefined : new Refused(target, "its TLS hello names no server", null);
  }
  const named = { host, port: target.port };
  if (!(judgeName(policy, named) instanceof Refused)) return undefined;
  return new Refused(target, `its TLS hello names another server, ${host}`, named);
}
