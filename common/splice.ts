import type { Duplex } from "node:stream";
import { debugLog } from "./debug.ts";

const debug = debugLog("connections");

/**
 * Joins two connections both ways, and passes a half-close through. When one is gone, the other is
 * destroyed. `dropB` can end `b` in another way.
 */
export function splice(a: Duplex, b: Duplex, dropB: () => void = () => b.destroy()): void {
  forward(a, b, dropB);
  forward(b, a, () => a.destroy());
}

function forward(from: Duplex, to: Duplex, drop: () => void): void {
  function onClose(): void {
    if (from.readableEnded && from.writableEnded) return;
    // Let the bytes that were read before the close arrive.
    if (from.readableEnded && !to.writableFinished) to.once("finish", drop);
    else drop();
  }
  from.on("error", debug.dropped("carry a connection"));
  if (from.destroyed) drop();
  else from.once("close", onClose).pipe(to);
}
