import { asString, isObject, type JsonObject } from "../json.ts";
import type { SecretVault } from "../secret-vault.ts";
import type { JsonPiece } from "./json-pieces.ts";

/** One piece of a request, in any protocol, with a placeholder in place of each secret. */
export function hideSecrets({ field, value }: JsonPiece, vault: SecretVault): unknown {
  // The vendor needs the real credentials of an MCP server that it is allowed to dial.
  const isMcpTool = field === "tools" && isObject(value) && value.type === "mcp";
  if (isMcpTool || field === "mcp_servers") return value;
  return hideIn(value, field, vault);
}

/** `name` is that of the field which holds the value, or the list that it is in. */
function hideIn(value: unknown, name: string, vault: SecretVault): unknown {
  if (typeof value === "string") return isEncoded(value, name) ? value : vault.hide(value);
  if (Array.isArray(value)) return value.map((item) => hideIn(item, name, vault));
  if (!isObject(value) || isSignedOrBinary(value, name)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, child]) => [vault.hide(key), hideIn(child, key, vault)]),
  );
}

/** The model's thinking must go back as the vendor signed it, and a file's bytes as they are. */
function isSignedOrBinary(object: JsonObject, name: string): boolean {
  if (name === "source") return object.type === "base64";
  if (name === "parts") return object.thought === true;
  if (name === "inlineData" || name === "inline_data") return true;
  return /^(?:thinking|redacted_thinking|reasoning(?:\.\w+)?)$/.test(asString(object.type));
}

/** Whether a string is a signature or an image, in which a token's format occurs only by chance. */
function isEncoded(text: string, name: string): boolean {
  if (/^(?:thought_?signature|encrypted_(?:content|index|output))$/i.test(name)) return true;
  return /^(?:url|image_url|file_data)$/.test(name) && /^data:[\w/+.-]+;base64,/.test(text);
}
