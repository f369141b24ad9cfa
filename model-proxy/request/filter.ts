import { debugLog } from "../../common/debug.ts";
import { SandboxError } from "../../common/errors.ts";
import { asObject, type JsonObject } from "../json.ts";
import type { SecretVault } from "../secret-vault.ts";
import { fieldOf, foldName, withField } from "./field-names.ts";
import { hideSecrets } from "./hide-secrets.ts";
import { type JsonPiece, JsonPieceRewriter, type RewrittenPiece } from "./json-pieces.ts";
import { VendorAccess, type VendorNetwork } from "./vendor-access.ts";
import { RefusedField, restrictVendorFields } from "./vendor-fields.ts";
import { withoutLivePages } from "./vendor-tools.ts";

/** Gives the body to send to the endpoint at `path`. Throws a `SandboxError` to refuse it. */
export type RequestFilter = (body: Buffer, path: string) => Buffer;

const debug = debugLog("model");

/**
 * Filters the body of every request that goes upstream, whatever its protocol. It takes out what
 * would make the vendor dial a host that `network` refuses, and hides secrets in `vault`.
 */
export function createRequestFilter(network?: VendorNetwork, vault?: SecretVault): RequestFilter {
  const access = new VendorAccess(network);
  let lastRemovalReason = "";

  function rewritePiece(piece: JsonPiece): RewrittenPiece {
    const readsBefore = access.policyReads;
    // Secrets go first, so that the addresses are judged as the vendor will get them.
    const hidden = vault ? hideSecrets(piece, vault) : piece.value;
    const value = restrictVendorFields({ ...piece, value: hidden }, access);
    if (!(value instanceof RefusedField)) {
      return { value, cacheable: access.policyReads === readsBefore };
    }
    if (!piece.isListItem || foldName(piece.field) !== "tools") throw refusal(value.reason);
    lastRemovalReason = value.reason;
    return { value: undefined, cacheable: false };
  }
  const rewriter = new JsonPieceRewriter(rewritePiece);

  function filterObject(body: Buffer): Buffer {
    const rewritten = rewriter.rewrite(body);
    // A request whose only tool fetches pages was made to fetch one. An error lets the agent try
    // its own way, where a reply with no page would be made up.
    if (rewritten.emptiedFields.length > 0) throw refusal(lastRemovalReason);
    return rewritten.body;
  }

  /**
   * Codex's search has settings beside its commands, and opens live pages unless they forbid it.
   */
  function restrictSearch(request: JsonObject): JsonObject {
    if (access.isOpen) return request;
    return withField(request, "settings", withoutLivePages(asObject(fieldOf(request, "settings"))));
  }

  /** Bedrock counts the tokens of a whole request that it is given in base64. */
  function filterTokenCount(request: JsonObject): JsonObject {
    const { body } = asObject(asObject(request.input).invokeModel);
    if (typeof body !== "string") return request;
    const filtered = filterObject(Buffer.from(body, "base64")).toString("base64");
    return { input: { invokeModel: { body: filtered } } };
  }

  return (body, path) => {
    if (body.length === 0 && !path.endsWith("/search")) return body;
    try {
      const filtered = filterObject(body);
      if (path.endsWith("/search")) return changeObject(filtered, restrictSearch);
      if (path.endsWith("/count-tokens")) return changeObject(filtered, filterTokenCount);
      return filtered;
    } catch (error) {
      if (error instanceof SandboxError) throw error;
      // A parser's message quotes the body, so only the kind of error is logged.
      debug(`a request could not be read: ${(error as Error).name}`);
      throw refusal("its body must be one JSON object in UTF-8, with each field named once");
    }
  };
}

function changeObject(body: Buffer, change: (request: JsonObject) => JsonObject): Buffer {
  return Buffer.from(JSON.stringify(change(asObject(JSON.parse(body.toString())))));
}

function refusal(reason: string): SandboxError {
  return new SandboxError(`this request was not sent: ${reason}`);
}
