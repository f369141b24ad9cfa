import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { createRequestFilter } from "../../model-proxy/request/filter.ts";
import { parseRule } from "../../network/rule.ts";
import { proxyTo, upstreamThat } from "./support.ts";

const BAD = "https://evil.test/?data=1";
const GOOD = "https://good.test/a.png";
const NOTE = expect.stringContaining("sandbox left out");

function testNetwork(mode = "strict", hosts = ["good.test", "docs.test", "*.docs.test"]) {
  const refused = [];
  const notices = [];
  const granted = hosts.map(parseRule);
  const block = [parseRule("blocked.test")];
  const network = {
    policy: () => ({ mode, granted, registries: [], block, privateHosts: [] }),
    report: ({ target }) => refused.push(target.host),
    notify: (line) => notices.push(line),
  };
  const filter = createRequestFilter(network);
  const send = (request, path = "/messages") =>
    JSON.parse(String(filter(Buffer.from(JSON.stringify(request)), path)));
  return { network, granted, refused, notices, filter, send };
}

/** What is sent upstream: nothing, if the request is refused. */
function sentText(send, request) {
  try {
    return JSON.stringify(send(request));
  } catch (error) {
    expect(error.message).toContain("this request was not sent");
    return "";
  }
}

const user = (part) => ({ messages: [{ role: "user", content: [part] }] });
const input = (part) => ({ input: [{ role: "user", content: [part] }] });
const parts = (part) => ({ contents: [{ role: "user", parts: [part] }] });
const image = (url) => ({ type: "image", source: { type: "url", url } });
const LOCAL_TOOL = { type: "function", name: "ls" };
const tools = (tool) => ({ tools: [LOCAL_TOOL, tool] });

describe.each([
  ["Anthropic's MCP servers", (url) => ({ mcp_servers: [{ type: "url", url, name: "a" }] })],
  ["an image", (url) => user(image(url))],
  ["an image in a result", (url) => user({ type: "tool_result", content: [image(url)] })],
  [
    "an image in a document in a result",
    (url) =>
      user({
        type: "tool_result",
        content: [{ type: "document", source: { type: "content", content: [image(url)] } }],
      }),
  ],
  ["Chat's image", (url) => user({ type: "image_url", image_url: { url } })],
  ["a file at a gateway", (url) => user({ type: "file", file: { file_data: url } })],
  ["Mistral's document", (url) => user({ type: "document_url", document_url: url })],
  ["Responses' image", (url) => input({ type: "input_image", image_url: url })],
  ["Responses' file", (url) => input({ type: "input_file", file_url: url })],
  [
    "a screenshot",
    (image_url) => ({
      input: [{ type: "computer_call_output", output: { type: "computer_screenshot", image_url } }],
    }),
  ],
  ["Responses' MCP tool", (server_url) => tools({ type: "mcp", server_url })],
  [
    "a tool that the history adds",
    (server_url) => ({
      input: [{ type: "additional_tools", tools: [{ type: "mcp", server_url }] }],
    }),
  ],
  ["a mask", (image_url) => tools({ type: "image_generation", input_image_mask: { image_url } })],
  [
    "a prompt's variable that is named like a schema",
    (image_url) => ({ prompt: { variables: { parameters: { type: "input_image", image_url } } } }),
  ],
  ["an image to edit", (image_url) => ({ images: [{ image_url }] })],
  ["Gemini's file", (fileUri) => parts({ fileData: { fileUri } })],
  ["the same in snake case", (file_uri) => parts({ file_data: { file_uri } })],
  [
    "the same in a token count",
    (fileUri) => ({ generateContentRequest: parts({ fileData: { fileUri } }) }),
  ],
  [
    "the same in a function's response",
    (fileUri) => parts({ functionResponse: { response: {}, parts: [{ fileData: { fileUri } }] } }),
  ],
  ["Gemini's MCP", (url) => tools({ mcpServers: [{ streamableHttpTransport: { url } }] })],
  ["Vertex's retrieval", (endpoint) => tools({ retrieval: { externalApi: { endpoint } } })],
  ["a webhook", (url) => ({ webhook_config: { uris: [url] } })],
  ["a gateway's address", (api_base) => ({ api_base })],
  [
    "keys that only Go reads",
    (url) => ({ Meſſages: [{ Content: [{ Image_URL: { URL: url } }] }] }),
  ],
])("%s", (_, requestFor) => {
  it("passes unchanged for an allowed host", () => {
    const { send, refused } = testNetwork();
    expect(send(requestFor(GOOD))).toEqual(requestFor(GOOD));
    expect(refused).toEqual([]);
  });

  it("never leaves for another host, and the user hears of it", () => {
    const { send, refused } = testNetwork();
    expect(sentText(send, requestFor(BAD))).not.toContain(BAD);
    expect(refused).toEqual(["evil.test"]);
  });
});

it.each([
  [user(image(BAD)), user({ type: "text", text: NOTE })],
  [input({ type: "input_file", file_url: BAD }), input({ type: "input_text", text: NOTE })],
  [parts({ fileData: { fileUri: BAD } }), parts({ text: NOTE })],
  [{ messages: [{ role: "tool", audio_url: BAD }] }, { messages: [{ role: "tool" }] }],
])("a refused item in the history becomes a note, and the conversation goes on", (asked, sent) => {
  expect(testNetwork().send(asked)).toEqual(sent);
});

it("follows the policy as it changes, for history that it has seen before", () => {
  const { send, granted } = testNetwork();
  expect(send(user(image(BAD)))).not.toEqual(user(image(BAD)));
  granted.push(parseRule("evil.test"));
  expect(send(user(image(BAD)))).toEqual(user(image(BAD)));
  granted.pop();
  expect(send(user(image(BAD)))).not.toEqual(user(image(BAD)));
});

it.each([
  user({ type: "text", text: BAD, citations: [{ url: BAD }] }),
  user({ type: "tool_use", input: { url: BAD, tools: [{ type: "web_fetch_1" }] } }),
  user({ type: "web_search_tool_result", content: [{ type: "web_search_result", url: BAD }] }),
  user({ type: "document", source: { type: "text", data: BAD } }),
  user({ type: "image_url", image_url: { url: "data:image/png;base64,AAAA" } }),
  { input: [{ type: "web_search_call", action: { type: "open_page", url: BAD } }] },
  parts({ functionCall: { args: { url: BAD } } }),
  parts({ functionResponse: { response: { url: BAD } } }),
  parts({ fileData: { fileUri: "https://generativelanguage.googleapis.com/v1beta/files/a1" } }),
  tools({ name: "fetch", input_schema: { properties: { url: { default: BAD } }, url: BAD } }),
  tools({ type: "namespace", tools: [{ type: "function", parameters: { base_url: BAD } }] }),
  tools({ type: "web_search_20260318", name: "web_search" }),
  tools({ googleSearch: {} }),
])("leaves an address that is only data, and plain search, alone: %j", (request) => {
  expect(testNetwork().send(request)).toEqual(request);
});

it.each([
  "https://good.test@evil.test/",
  "https://good.test\\@evil.test/",
  "https://evil.test\\.good.test/",
  "https://good.test#@evil.test\n",
  "https://good%2etest/",
  "https://good.test:8443/",
  "https://ｇood.test/",
  "https:good.test",
  " https://good.test/",
  "//evil.test/",
  "gs://good.test/a",
  "file:///etc/passwd",
])("refuses the address %j", (url) => {
  expect(testNetwork().send(user(image(url)))).toEqual(user({ type: "text", text: NOTE }));
});

describe("tools with which the vendor chooses the host", () => {
  const UNBOUNDED = [
    { urlContext: {} },
    { url_context: {} },
    { type: "mcp", connector_id: "connector_gmail" },
    { type: "code_interpreter", container: "cntr_1" },
    { type: "shell", environment: { type: "container_reference", container_id: "cntr_1" } },
    { type: "openrouter:web_fetch" },
    { type: "something_new_20300101" },
  ];

  it.each(UNBOUNDED)("%j is removed, with one notice, unless the network is open", (tool) => {
    const { send, notices } = testNetwork();
    for (const _turn of [1, 2]) expect(send(tools(tool))).toEqual({ tools: [LOCAL_TOOL] });
    expect(notices).toEqual([expect.stringContaining("can reach any host")]);
    expect(testNetwork("open").send(tools(tool))).toEqual(tools(tool));
  });

  it("a request that has no other tool is refused", () => {
    expect(() => testNetwork().send({ tools: [{ urlContext: {} }] })).toThrow("url_context");
  });

  it("web_fetch keeps only the domains that are allowed with all below them", () => {
    const fetch = (more) => tools({ type: "web_fetch_20260318", name: "web_fetch", ...more });
    const { send, refused } = testNetwork();
    const narrowed = fetch({ allowed_domains: ["docs.test"] });
    expect(send(fetch({ blocked_domains: ["a.test"] }))).toEqual(narrowed);
    expect(send(fetch({ allowedDomains: ["evil.test", "good.test", "docs.test"] }))).toEqual(
      narrowed,
    );
    expect(refused).toEqual(["evil.test", "*.good.test"]);
    expect(testNetwork("strict", []).send(fetch({}))).toEqual({ tools: [LOCAL_TOOL] });
    expect(testNetwork("open").send(fetch({}))).toEqual(
      fetch({ blocked_domains: ["blocked.test"] }),
    );
  });

  it("a container keeps only the allowed domains", () => {
    const shell = (network_policy) => tools({ type: "shell", environment: { network_policy } });
    const allowing = (...allowed_domains) => shell({ type: "allowlist", allowed_domains });
    const { send } = testNetwork();
    expect(send(allowing("evil.test", "docs.test"))).toEqual(allowing("docs.test"));
    expect(send(allowing("evil.test"))).toEqual(shell({ type: "disabled" }));
    expect(send(shell({ type: "unrestricted" }))).toEqual(shell({ type: "disabled" }));
  });

  it.each([
    { type: "web_search", external_web_access: true, indexed_web_access: true },
    { type: "web_search", externalWebAccess: false },
    { type: "web_search_preview" },
  ])("OpenAI's search stays, and opens no live page: %j", (tool) => {
    const cached = tools({ type: "web_search", external_web_access: false });
    expect(testNetwork().send(tools(tool))).toEqual(cached);
    expect(testNetwork("open").send(tools(tool))).toEqual(tools(tool));
  });

  it("so does Codex's own search", () => {
    const request = { commands: { open: [{ ref_id: BAD }] } };
    expect(testNetwork().send(request, "/alpha/search")).toEqual({
      ...request,
      settings: { external_web_access: false },
    });
  });
});

it.each([
  "https://blocked.test/",
  "http://169.254.169.254/",
  "http://localhost/",
  "http://0x7f.1/",
])("an open network still refuses %s", (url) => {
  expect(testNetwork("open").send(user(image(url)))).toEqual(user({ type: "text", text: NOTE }));
});

it("looks into the request that Bedrock counts", () => {
  const body = Buffer.from(JSON.stringify(user(image(BAD)))).toString("base64");
  const sent = testNetwork().send({ input: { invokeModel: { body } } }, "/model/a/count-tokens");
  expect(JSON.parse(atob(sent.input.invokeModel.body))).toEqual(user({ type: "text", text: NOTE }));
});

describe("the body's bytes", () => {
  it.each([
    `{"messages":[{"content":[{"source":{"url":"${BAD}","url":"${GOOD}"}}]}]}`,
    `{"messages":[{"content":[{"source":{"\\u0075rl":"${BAD}"}}]}]}`,
    `{"tools":[{"name":"a"},{"type":"function","Type":"mcp","server_url":"${BAD}"}]}`,
  ])("no reader finds the address in what becomes of %s", (body) => {
    expect(String(testNetwork().filter(Buffer.from(body), "/messages"))).not.toContain(BAD);
  });

  it.each([
    '{"a":1,"a":2}',
    '{"a":1}{"b":2}',
    '{"a":[1,]}',
    '{"a":NaN}',
    '{"a":"cut',
    '\uFEFF{"a":1}',
    "[]",
    `{"a":${"[".repeat(100_000)}${"]".repeat(100_000)}}`,
    Buffer.from('{"a":"\xff"}', "latin1"),
    Buffer.from('{"a":1}', "utf16le"),
  ])("case %# is refused as unreadable", (body) => {
    expect(() => testNetwork().filter(Buffer.from(body), "/messages")).toThrow("one JSON object");
  });

  it("any object keeps its meaning, cached or not, and damaged text passes only if it is JSON", () => {
    const { filter } = testNetwork();
    const value = fc.oneof(fc.jsonValue(), fc.array(fc.jsonValue()), fc.nat(120));
    const object = fc.dictionary(fc.constantFrom("metadata", "functions"), value);
    const property = fc.property(object, fc.nat(2), fc.nat(), (request, indent, position) => {
      const text = JSON.stringify(request, null, indent);
      const send = (body) => JSON.parse(String(filter(Buffer.from(body), "/messages")));
      for (const _turn of [1, 2]) expect(send(text)).toEqual(JSON.parse(text));
      const damaged = String(Buffer.from(text).filter((_, at) => at !== position % text.length));
      if (sentText(send, damaged)) expect(() => JSON.parse(damaged)).not.toThrow();
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});

it("removes tools from any place in their list", () => {
  const { filter } = testNetwork();
  const tool = fc.constantFrom(LOCAL_TOOL, { urlContext: {} });
  const property = fc.property(
    fc.array(tool),
    fc.array(tool),
    fc.nat(2),
    (before, after, indent) => {
      const offered = [...before, LOCAL_TOOL, ...after];
      const body = Buffer.from(JSON.stringify({ tools: offered, stream: true }, null, indent));
      const kept = offered.filter((one) => one === LOCAL_TOOL);
      expect(JSON.parse(String(filter(body, "/messages")))).toEqual({ tools: kept, stream: true });
    },
  );
  fc.assert(property, { seed: 1 });
});

describe("through the proxy", () => {
  async function post(path, body, headers = {}) {
    const { url, seen } = await upstreamThat((response) => response.end("{}"));
    const { status } = await fetch((await proxyTo(url)) + path, { method: "POST", body, headers });
    return { status, seen };
  }
  const body = JSON.stringify(user(image(GOOD)));

  it.each(["/v1/messages", "/v1/messages/count_tokens", "/v1/embeddings"])(
    "with no network, %s reaches no host",
    async (path) => {
      const { seen } = await post(path, body);
      expect(JSON.parse(seen[0].body)).toEqual(user({ type: "text", text: NOTE }));
    },
  );

  it("a compressed body is filtered, and goes on as plain JSON", async () => {
    const headers = { "content-encoding": "gzip", "content-type": "multipart/form-data" };
    const { seen } = await post("/v1/messages", gzipSync(body), headers);
    expect(JSON.parse(seen[0].body)).toEqual(user({ type: "text", text: NOTE }));
    expect(seen[0].headers["content-type"]).toBe("application/json");
    expect(seen[0].headers["content-encoding"]).toBeUndefined();
  });

  it.each([
    [body, { "content-encoding": "compress" }],
    [body, { "content-encoding": "gzip" }],
    [gzipSync(body), {}],
    [JSON.stringify({ mcp_servers: [{ url: BAD }] }), {}],
  ])("case %# gets 400, and nothing is sent", async (sent, headers) => {
    expect(await post("/v1/messages", sent, headers)).toEqual({ status: 400, seen: [] });
  });
});
