import { asString, isObject, type JsonObject } from "../json.ts";
import { fieldOf, foldName, withField } from "./field-names.ts";
import type { JsonPiece } from "./json-pieces.ts";
import type { VendorAccess } from "./vendor-access.ts";
import { restrictContainerNetwork, restrictTool } from "./vendor-tools.ts";

/** Stands for a value that would make the vendor dial a host that is not allowed. */
export class RefusedField {
  readonly reason: string;

  constructor(reason: string) {
    this.reason = reason;
  }
}

/**
 * One piece of a request, in any protocol, less what would make the vendor dial a refused host.
 * A refused part of the conversation becomes a note, because the agent sends it again in every
 * later request. What cannot be left out makes the whole piece a `RefusedField`.
 *
 * Every field that is named like an address is checked unless it is known to be only data, so that
 * a field which a vendor or gateway adds is covered too.
 */
export function restrictVendorFields(piece: JsonPiece, access: VendorAccess): unknown {
  const path = foldName(piece.field);
  return restrict(piece.value, path, access);
}

// A path is the folded names from the top of the request, joined by dots. Lists add nothing to it.
const WRAPPER = String.raw`^(?:generatecontentrequest\.)?`;

/**
 * Schemas, a call's arguments and the like, in which any name may occur and none means anything.
 */
const DATA_PATH = new RegExp(
  `${WRAPPER}(?:${[
    String.raw`(?:input\.)?(?:tools\.)+(?:function\.|custom\.)?` +
      "(?:inputschema|outputschema|inputexamples|parameters|functiondeclarations|headers)",
    "functions|responseformat|outputformat|outputconfig.format|text.format|(?:client)?metadata",
    "generationconfig.response(?:json)?schema",
    "messages.content.(?:input|tools.inputschema|tool.definition.inputschema)",
    "messages.toolcalls.function.arguments|input.arguments",
    "contents.parts.(?:functioncall.args|functionresponse.response|toolcall|toolresponse)",
    // These record where the vendor or the agent has been, and are not opened again.
    "messages.(?:content.)?(?:citations|annotations)|messages.content.content.(?:tabs|statechanges)",
    "input.(?:content.annotations|action|results)",
  ]
    .join("|")
    .replace(/(?<!\\)\./g, "\\.")})$`,
);
const VISITED_PAGE = /^web_(?:search|fetch)_result$/;

const TOOL_PATH = new RegExp(
  String.raw`${WRAPPER}(?:input\.)?(?:tools\.)*tools$|\.tool\.definition$`,
);
const HISTORY_ITEM_PATH = new RegExp(
  `${WRAPPER}(?:messages|input|contents|system(?:instruction)?)$`,
);

const ADDRESS_FIELD = /(?:ur[il]s?|endpoint|webhooks?|callback|apibase|host)$/;
/** These hold a file's content or its id, or at some vendors and gateways its URL. */
const FILE_FIELD =
  /\.(?:data|filedata|fileid|file|images?|videos?|audio|document)$|^(?:images?|mask)$/;
const HAS_SCHEME = /^\s*[a-z][\w+.-]{0,30}:[/\\]/i;

/** A transparent PNG of one pixel. */
const BLANK_IMAGE =
  "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAAC0lEQVR4nGNgAAIAAAUAAXpeqz8AAAAASUVORK5CYII=";

function restrict(value: unknown, path: string, access: VendorAccess): unknown {
  if (DATA_PATH.test(path)) return value;
  if (typeof value === "string") return restrictString(value, path, access);
  if (Array.isArray(value)) return restrictList(value, path, access);
  if (!isObject(value)) return value;
  let object = withOneSpelling(value);
  if (TOOL_PATH.test(path)) {
    const tool = restrictTool(object, access);
    if (typeof tool === "string") return new RefusedField(tool);
    object = tool;
  }
  if (path.endsWith(".networkpolicy")) return restrictContainerNetwork(object, access);
  return restrictObject(object, path, access);
}

function restrictString(text: string, path: string, access: VendorAccess): unknown {
  const isAddress = ADDRESS_FIELD.test(path) || (FILE_FIELD.test(path) && HAS_SCHEME.test(text));
  const reason = isAddress ? access.refuseUrl(text) : undefined;
  return reason ? new RefusedField(reason) : text;
}

function restrictList(list: unknown[], path: string, access: VendorAccess): unknown {
  const kept: unknown[] = [];
  for (const item of list) {
    const restricted = restrict(item, path, access);
    if (!(restricted instanceof RefusedField)) {
      kept.push(restricted);
    } else if (/\.(?:content|output|parts)$/.test(path)) {
      kept.push(...noteInPlaceOf(path, restricted));
    } else if (!TOOL_PATH.test(path)) {
      return restricted;
    }
  }
  return kept;
}

function restrictObject(object: JsonObject, path: string, access: VendorAccess): unknown {
  const type = asString(fieldOf(object, "type"));
  const entries: [string, unknown][] = [];
  for (const [key, child] of Object.entries(object)) {
    const name = foldName(key);
    const isData =
      (name === "url" && isVisitedPage(path, type)) || isDocumentText(path, type, name);
    const restricted = isData ? child : restrict(child, `${path}.${name}`, access);
    if (!(restricted instanceof RefusedField)) {
      entries.push([key, restricted]);
    } else if (type === "computer_screenshot") {
      return withField({ type }, "image_url", BLANK_IMAGE);
    } else if (!HISTORY_ITEM_PATH.test(path)) {
      return restricted;
    }
    // A message only loses the refused field, so that no call is parted from its result.
  }
  return Object.fromEntries(entries);
}

function isVisitedPage(path: string, type: string): boolean {
  return path === "messages.content.content" && VISITED_PAGE.test(type);
}

function isDocumentText(path: string, type: string, name: string): boolean {
  return path.endsWith(".source") && type === "text" && name === "data";
}

/** Keeps only the first of the keys that differ in spelling alone, so that all readers agree. */
function withOneSpelling(object: JsonObject): JsonObject {
  const names = new Set<string>();
  const entries = Object.entries(object).filter(([key]) => {
    const name = foldName(key);
    const isFirst = name === "" || !names.has(name);
    names.add(name);
    return isFirst;
  });
  return Object.fromEntries(entries);
}

/** The part that tells the model what was left out, in the form that its list takes. */
function noteInPlaceOf(path: string, { reason }: RefusedField): JsonObject[] {
  const text = `[sandbox left out a file that was given by its address: ${reason}]`;
  // The parts of a function's response in Gemini cannot be text.
  if (path.endsWith(".functionresponse.parts")) return [];
  if (path.endsWith(".parts")) return [{ text }];
  return [{ type: path.startsWith("input.") ? "input_text" : "text", text }];
}
