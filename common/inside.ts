/** Fixed places inside every sandbox. The relay carries these loopback ports to the host. */
export const INSIDE = {
  home: "/sandbox",
  /** Root-owned: the hook client, the launcher and the relay. */
  tools: "/opt/sandbox",
  ports: { hook: 47001, model: 47002, egress: 47003 },
  modelUrl: "http://127.0.0.1:47002",
  /** What the agent holds in place of a key. The host swaps it for the real one. */
  placeholderKey: "sandbox-placeholder-not-a-real-key",
} as const;

/** The most open connections to one service, so that a flood on one leaves the others free. */
export const MAX_CONNECTIONS = 512;
