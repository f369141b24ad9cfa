import type { Duplex } from "node:stream";
import { connectToFirst } from "../common/connect.ts";
import { messageOf, usageError } from "../common/errors.ts";
import { splice } from "../common/splice.ts";
import { parsePortPair, publishPort } from "./ports.ts";
import { type HostRule, isLocalhost, LOCALHOST_ADDRESSES, portsOf } from "./rule.ts";

/** The way to a sandbox's loopback. A session's `Channel` will do. */
export interface PortChannel {
  dial(port: number): Promise<Duplex>;
  listen(port: number, accept: (connection: Duplex) => void): Promise<void>;
}

export interface LoopbackOptions {
  publish?: readonly string[];
  hostPorts?: readonly string[];
  /**
   * The allowed hosts. An allowed port of the host's must appear on the sandbox's loopback, because
   * clients skip the proxy for `localhost`.
   */
  allowed(): HostRule[];
  notify(line: string): void;
}

/** The ports carried between the host's loopback and the sandbox's. */
export interface Loopback {
  /**
   * The host's ports that `--host-port` names. The proxy lets them through too, as
   * `host.docker.internal`.
   */
  forwarded: HostRule[];
  attach(channel: PortChannel): Promise<void>;
  /** Picks up newly allowed ports. */
  refresh(): Promise<void>;
  close(): void;
}

/** Binds the published ports now, so that a busy one stops the run before a sandbox starts. */
export async function openLoopback({
  publish = [],
  hostPorts = [],
  allowed,
  notify,
}: LoopbackOptions): Promise<Loopback> {
  const published = [...new Set(publish)].map((text) => parsePortPair(text, "--publish"));
  const forwarded = [...new Set(hostPorts)].map((text) => parsePortPair(text, "--host-port"));
  const taken = new Set(published.map(({ sandbox }) => sandbox));
  for (const { sandbox } of forwarded) {
    if (taken.has(sandbox))
      throw usageError(
        `The sandbox's port ${sandbox} is named twice by --publish and --host-port.`,
      );
    taken.add(sandbox);
  }

  const closing = new AbortController();
  let channel: PortChannel | undefined;
  try {
    for (const pair of published) {
      const dial = async (): Promise<Duplex> => {
        if (!channel) throw new Error("the sandbox has not started");
        return channel.dial(pair.sandbox);
      };
      const port = await publishPort(pair, dial, closing.signal);
      notify(`Port ${pair.sandbox} of the sandbox is at 127.0.0.1:${port}`);
    }
  } catch (error) {
    closing.abort();
    throw error;
  }

  const allowedPorts = (): number[] =>
    allowed()
      .filter((rule) => isLocalhost(rule.host))
      .flatMap(portsOf);
  const reportedClosed = new Set<number>();

  /**
   * Joins a connection to the host's port. If nothing listens there, the user is told once, since
   * the client inside sees only a connection that closes.
   */
  function toHost(port: number, connection: Duplex): void {
    const server = connectToFirst(LOCALHOST_ADDRESSES, port).once("error", (error) => {
      if (!(error instanceof AggregateError) || reportedClosed.has(port)) return;
      reportedClosed.add(port);
      notify(`The sandbox tried the host's port ${port}, but nothing listens there on loopback.`);
    });
    splice(connection, server);
  }

  async function refresh(): Promise<void> {
    for (const port of allowedPorts()) {
      if (!channel || taken.has(port)) continue;
      taken.add(port);
      await channel
        .listen(port, (connection) => {
          if (allowedPorts().includes(port)) toHost(port, connection);
          else connection.destroy();
        })
        .catch((error) => notify(messageOf(error)));
    }
  }

  return {
    forwarded: forwarded.map(({ host }) => ({ host: "localhost", port: host })),
    async attach(attached) {
      channel = attached;
      for (const { host, sandbox } of forwarded)
        await attached.listen(sandbox, (connection) => toHost(host, connection));
      await refresh();
    },
    refresh,
    close: () => closing.abort(),
  };
}
