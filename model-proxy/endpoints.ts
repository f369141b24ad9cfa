import type { Provider } from "../harnesses/types.ts";

/** A request that may go upstream with the user's key. */
export interface Endpoint {
  /** Below the upstream's base URL. */
  path: string;
  query: URLSearchParams;
  /** The protocol of its reply. Absent where the reply holds no tool call. */
  protocol?: Provider["protocol"];
}

const VERSION = String.raw`(/v\d\w*)?`;
const NAME = String.raw`\w[\w.:@-]*`;
const VERTEX = `(/projects/${NAME}/locations/${NAME})?/publishers/${NAME}`;
/** An inference profile's ARN has colons and a slash, which some clients escape. */
const ARN_PART = `${NAME}(%3A[\\w.:-]*)*`;
const BEDROCK = `/model/${ARN_PART}((%2F|/)${ARN_PART})?`;

const ROUTES: [method: string, path: string, protocol?: Provider["protocol"]][] = [
  ["POST", "/messages", "anthropic"],
  ["POST", `${BEDROCK}/invoke(-with-response-stream)?`, "anthropic"],
  ["POST", `${VERTEX}/models/count-tokens:rawPredict`],
  ["POST", `${VERTEX}/models/${NAME}:(rawPredict|streamRawPredict)`, "anthropic"],
  ["POST", "/responses", "responses"],
  ["POST", "/chat/completions", "chat"],
  ["POST", `(${VERTEX})?/models/${NAME}:(generateContent|streamGenerateContent)`, "gemini"],
  [
    "POST",
    `/messages/count_tokens|${BEDROCK}/count-tokens|/responses/(compact|input_tokens)|/embeddings`,
  ],
  ["POST", `(${VERTEX})?/models/${NAME}:(countTokens|embedContent|batchEmbedContents)`],
  ["GET", `/models(/${NAME}((%2F|/)${NAME})?)?`],
];
const PATTERNS = ROUTES.map(([method, path, protocol]) => ({
  pattern: new RegExp(`^${method} ${VERSION}(${path})$`),
  protocol,
}));

/** The only query parameters that model endpoints take. Others, such as `key`, are dropped. */
const PARAMETERS =
  /^(alt|api-version|beta|client_version|limit|(after|before)_id|page(Size|Token))$/;

/** The model endpoint that a request names, or `undefined`. No pattern admits a host, `..` or a free escape. */
export function findEndpoint(
  method: string,
  target: string,
  { pathPrefix }: Provider,
): Endpoint | undefined {
  const [fullPath = "", search] = target.split("?");
  if (!fullPath.startsWith(`${pathPrefix}/`) || fullPath.length > 1024) return undefined;
  const path = fullPath.slice(pathPrefix.length);
  const route = PATTERNS.find(({ pattern }) => pattern.test(`${method} ${path}`));
  const query = new URLSearchParams(
    [...new URLSearchParams(search)].filter(([name]) => PARAMETERS.test(name)),
  );
  return route && { path, query, protocol: route.protocol };
}
