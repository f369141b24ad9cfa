import { asObject, asString, type JsonObject } from "../json.ts";
import { fieldOf, foldName, withField } from "./field-names.ts";
import type { VendorAccess } from "./vendor-access.ts";

/**
 * A tool that a request offers the model, narrowed so that the vendor reaches only allowed hosts
 * with it. It gives the reason where the tool has to go. The tool's URLs are checked by the caller.
 */
export function restrictTool(tool: JsonObject, access: VendorAccess): JsonObject | string {
  const type = asString(fieldOf(tool, "type"));
  if (/^web_fetch_\d+$/.test(type)) return restrictWebFetch(tool, access);
  if (/^web_search(_preview)?(_\d{4}_\d\d_\d\d)?$/.test(type)) {
    if (access.isOpen) return tool;
    // The preview tool ignores `external_web_access`.
    return withoutLivePages(withField(tool, "type", "web_search"));
  }
  const feature = findUnboundedFeature(tool, type);
  if (feature) return access.refuseAnyHost(feature) ?? tool;
  return tool;
}

/** OpenAI's search settings, changed so that it answers from its cache and opens no live page. */
export function withoutLivePages(settings: JsonObject): JsonObject {
  const kept = Object.entries(settings).filter(([key]) => !foldName(key).endsWith("webaccess"));
  return { ...Object.fromEntries(kept), external_web_access: false };
}

/** The network policy of a container at OpenAI, with only the allowed domains. */
export function restrictContainerNetwork(policy: JsonObject, access: VendorAccess): JsonObject {
  const type = fieldOf(policy, "type");
  if (type !== "allowlist") {
    if (type === "disabled" || !access.refuseAnyHost("a container's network")) return policy;
    return { type: "disabled" };
  }
  const domains = allowedAmong(fieldOf(policy, "allowed_domains"), access);
  return domains.length > 0 ? withField(policy, "allowed_domains", domains) : { type: "disabled" };
}

/**
 * The types of tool that the agent runs itself, or with which the vendor dials no host that the
 * request does not name. Any other type may be a new way to fetch, and is taken for one.
 */
const BOUNDED_TYPE = new RegExp(
  `^(?:${[
    "function|custom|namespace|builtin_function|programmatic_tool_calling|tool_search\\w*",
    "shell|local_shell|apply_patch|computer\\w*|(?:bash|text_editor|memory|browser_toolset)_\\d+",
    "code_interpreter|(?:code_execution|advisor|wait)_\\d+|file_search|image_generation",
    "mcp|mcp_toolset|web_search_\\d{8}|x_search|google_search|openrouter:(?:web_search|datetime)",
  ].join("|")}|)$`,
);

/** Gemini's tools have no type, and are named by their field. The last two are OpenAI's MCP. */
const UNBOUNDED_FIELDS = [
  "url_context",
  "exa_ai_search",
  "parallel_ai_search",
  "connector_id",
  "tunnel_id",
];

function findUnboundedFeature(tool: JsonObject, type: string): string | undefined {
  if (!BOUNDED_TYPE.test(type)) return `the tool ${type}`;
  // A container that exists already has a network policy that the request does not show.
  const environment = asObject(fieldOf(tool, "environment"));
  if (typeof fieldOf(tool, "container") === "string" || fieldOf(environment, "container_id")) {
    return "an existing container";
  }
  return UNBOUNDED_FIELDS.find((name) => (fieldOf(tool, name) ?? undefined) !== undefined);
}

/** Anthropic's fetch tool takes a list of allowed domains or one of blocked domains, not both. */
function restrictWebFetch(tool: JsonObject, access: VendorAccess): JsonObject | string {
  const wanted = stringsIn(fieldOf(tool, "allowed_domains"));
  const blocked = stringsIn(fieldOf(tool, "blocked_domains"));
  if (wanted.length === 0 && access.isOpen) {
    const alsoBlocked = access.blockedDomains();
    if (alsoBlocked.length === 0) return tool;
    return withField(tool, "blocked_domains", [...blocked, ...alsoBlocked]);
  }
  let domains = allowedAmong(wanted, access);
  if (wanted.length === 0)
    domains = access.allowedDomains().filter((one) => !blocked.includes(one));
  if (domains.length === 0) {
    return access.refuseAnyHost("the tool web_fetch") ?? "none of web_fetch's domains is allowed";
  }
  return withField(withField(tool, "blocked_domains", undefined), "allowed_domains", domains);
}

function allowedAmong(domains: unknown, access: VendorAccess): string[] {
  return stringsIn(domains).filter((domain) => !access.refuseDomain(domain));
}

function stringsIn(list: unknown): string[] {
  return [list].flat().filter((item) => typeof item === "string");
}
