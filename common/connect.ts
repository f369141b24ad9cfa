import { connect, isIP, type Socket } from "node:net";

/** Connects to the first of these addresses that answers. No name is looked up. */
export function connectToFirst(addresses: readonly string[], port: number): Socket {
  const answer = addresses.map((address) => ({ address, family: isIP(address) }));
  return connect({
    host: "localhost",
    lookup: (_name, _options, found) => process.nextTick(found, null, answer),
    autoSelectFamily: true,
    // Node gives up on an address after 250 ms, which a distant server can miss.
    autoSelectFamilyAttemptTimeout: 2000,
    port,
    allowHalfOpen: true,
    noDelay: true,
    keepAlive: true,
    keepAliveInitialDelay: 60_000,
  });
}
