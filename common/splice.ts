import type { Duplex } from "node:stream";

/** Joins two connections both ways. A half-close passes through; when one is gone, `dropB` or `destroy` ends the other. */
export function splice(a: Duplex, b: Duplex, dropB: () => void = () => b.destroy()): void {
  forward(a, b, dropB);
  forward(b, a, () => a.destroy());
}

/** For `error` events whose `close` event does the clean-up. */
export function ignore(): void {}

function forward(from: Duplex, to: Duplex, drop: () => void): void {
  const onGone = (): void => {
    if (from.readableEnded && from.writableEnded) return;
    if (from.readableEnded && !to.writableFinished) to.once("finish", drop);
    else drop();
  };
  from.on("error", ignore);
  if (from.destroyed) drop();
  else from.once("close", onGone).pipe(to);
}
