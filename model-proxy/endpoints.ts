import { text } from "node:stream/consumers";
import type { AccountPage, Provider } from "../harnesses/types.ts";

/** A request that may go upstream with the user's key. */
export interface Endpoint {
  /** Below the upstream's base URL, or for an account page, from the root of its host. */
  path: string;
  query: URLSearchParams;
  /** The protocol of its reply. Absent where the reply holds no tool call. */
  protocol?: Provider["protocol"];
  accountPage?: AccountPage;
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
  // Codex's web search and image tools.
  ["POST", "/alpha/search|/images/(generations|edits)"],
  ["GET", `/models(/${NAME}((%2F|/)${NAME})?)?`],
];
const PATTERNS = ROUTES.map(([method, path, protocol]) => ({
  pattern: new RegExp(`^${method} ${VERSION}(${path})$`),
  protocol,
}));

/** The only query parameters that model endpoints take. Others, such as `key`, are dropped. */
const PARAMETERS =
  /^(alt|api-version|beta|client_version|limit|(after|before)_id|page(Size|Token))$/;

/**
 * The model endpoint that a request names, or `undefined`. No pattern admits a host, `..` or a free
 * escape.
 */
export function findEndpoint(
  method: string,
  target: string,
  provider: Provider,
): Endpoint | undefined {
  const { pathPrefix, accountPages = [] } = provider;
  const [fullPath = "", search] = target.split("?");
  const query = new URLSearchParams(
    [...new URLSearchParams(search)].filter(([name]) => PARAMETERS.test(name)),
  );
  const accountPage = accountPages.find(({ path }) => path === fullPath);
  if (accountPage && method === "GET") return { path: fullPath, query, accountPage };
  if (!fullPath.startsWith(`${pathPrefix}/`) || fullPath.length > 1024) return undefined;
  const path = fullPath.slice(pathPrefix.length);
  const route = PATTERNS.find(({ pattern }) => pattern.test(`${method} ${path}`));
  return route && { path, query, protocol: route.protocol };
}

/** The path of an endpoint on the upstream's host. */
export function upstreamPath({ path, accountPage }: Endpoint, base: URL): string {
  return accountPage ? path : base.pathname.replace(/\/+$/, "") + path;
}

/** A reply's body as the agent gets it. Only an account page is ever changed. */
export function bodyForAgent(
  { accountPage }: Endpoint,
  body: AsyncIterable<Buffer>,
): AsyncIterable<Buffer> {
  const rewrite = accountPage?.rewrite;
  return rewrite ? rewriteWhole(body, rewrite) : body;
}

async function* rewriteWhole(
  body: AsyncIterable<Buffer>,
  rewrite: (whole: string) => string,
): AsyncGenerator<Buffer> {
  yield Buffer.from(rewrite(await text(body)));
}
