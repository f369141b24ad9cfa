// The host's side of images/rootfs/opt/sandbox/hook-client.
import type { Duplex } from "node:stream";
import { debugLog } from "../common/debug.ts";
import { MAX_PAYLOAD } from "../guard/strings.ts";
import type { HookReply } from "../harnesses/types.ts";

export interface HookRequest {
  name: string;
  payload: string;
}

const debug = debugLog("hooks");

/**
 * Reads one request. `onRequest` gets `undefined` for one that is too large, and is not called for
 * one that is cut off.
 */
export function readHookRequest(
  connection: Duplex,
  onRequest: (request?: HookRequest) => void,
): void {
  const chunks: Buffer[] = [];
  let size = 0;
  let terminators = 0;
  const giveUp = (): Duplex => connection.destroy();
  const read = (chunk: Buffer): void => {
    size += chunk.length;
    if (size <= MAX_PAYLOAD) chunks.push(chunk);
    for (let at = chunk.indexOf(0); at >= 0 && terminators < 2; at = chunk.indexOf(0, at + 1))
      terminators++;
    if (terminators < 2) return;
    connection.off("data", read).off("end", giveUp).resume();
    const [name = "", payload = ""] = Buffer.concat(chunks).toString().split("\0", 2);
    onRequest(size <= MAX_PAYLOAD ? { name, payload } : undefined);
  };
  connection.on("error", debug.dropped("a hook's connection")).on("end", giveUp).on("data", read);
}

export function sendHookReply(
  connection: Duplex,
  { stdout = "", stderr = "", exitCode }: HookReply,
): void {
  connection.end(
    [`exit ${exitCode}`, stdout, stderr].map((text) => `${text.replaceAll("\0", "")}\0`).join(""),
  );
}
