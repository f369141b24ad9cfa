import { lookup } from "node:dns/promises";
import { once } from "node:events";
import type { Socket } from "node:net";
import { networkInterfaces } from "node:os";
import { connectToFirst } from "../common/connect.ts";

/** All that the egress proxy does to the outside world. Tests put their own in its place. */
export interface System {
  resolve(name: string): Promise<string[]>;
  /** Connects to the first of these addresses that answers, and looks nothing up. */
  dial(addresses: readonly string[], port: number): Promise<Socket>;
  /** This machine's addresses, in CIDR form. */
  interfaces(): string[];
}

export const DIAL_TIMEOUT_MS = 30_000;

export const realSystem: System = {
  resolve: async (name) => (await lookup(name, { all: true })).map(({ address }) => address),
  async dial(addresses, port) {
    const socket = connectToFirst(addresses, port);
    const timer = setTimeout(() => socket.destroy(new Error("no answer")), DIAL_TIMEOUT_MS).unref();
    await once(socket, "connect").finally(() => clearTimeout(timer));
    return socket;
  },
  interfaces: () =>
    Object.values(networkInterfaces()).flatMap((list = []) =>
      list.flatMap(({ cidr }) => cidr ?? []),
    ),
};
