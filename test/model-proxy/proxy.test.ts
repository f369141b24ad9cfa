import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { GEMINI, OPENAI_CHAT } from "../../harnesses/shared/providers.ts";
import { findEndpoint } from "../../model-proxy/endpoints.ts";
import { maskKeyInStream } from "../../model-proxy/mask-key.ts";
import { routeTo } from "../../model-proxy/route.ts";
import { KEY, proxyTo, testGate, upstreamThat } from "./support.ts";

const ok = (response) => response.end("{}");

/** Unlike fetch, this sends the path and headers exactly as given. */
async function raw(url, { body = "{}", ...options } = {}) {
  const sent = request(url, { method: "POST", path: "/v1/messages", agent: false, ...options });
  const [response] = await once(sent.end(options.method === "GET" ? undefined : body), "response");
  return response;
}

describe("the key", () => {
  it("replaces every credential that the agent sent", async () => {
    const { url, seen } = await upstreamThat(ok);
    const names = [
      "authorization",
      "x-api-key",
      "api-key",
      "x-goog-api-key",
      "cookie",
      "x-forwarded-host",
      "host",
    ];
    const headers = {
      ...Object.fromEntries(names.map((name) => [name, "theirs"])),
      "anthropic-beta": "kept",
    };
    const proxy = await proxyTo(`${url}/team/v1/?api-version=1`, { provider: OPENAI_CHAT });
    await raw(proxy, {
      path: "/v1/chat/completions?key=theirs&beta=true",
      headers,
      body: '{ "a": 1 }',
    });
    expect(seen[0]).toMatchObject({
      url: "/team/v1/chat/completions?api-version=1&beta=true",
      body: '{ "a": 1 }',
    });
    expect(seen[0].headers).toMatchObject({
      authorization: `Bearer ${KEY}`,
      "anthropic-beta": "kept",
    });
    expect(Object.values(seen[0].headers)).not.toContain("theirs");
  });

  it.each([200, 401])("never comes back in a %i, even compressed", async (status) => {
    const { url } = await upstreamThat((response) =>
      response
        .writeHead(status, { "x-echo": KEY, "content-encoding": "gzip" })
        .end(gzipSync(`bad key ${KEY}.`)),
    );
    const response = await raw(await proxyTo(url));
    expect(JSON.stringify(response.headers)).not.toContain(KEY);
    expect(await text(response)).toBe(`bad key ${"*".repeat(KEY.length)}.`);
  });

  it("is hidden wherever the chunks are cut, and nothing else changes", async () => {
    const pieces = fc.array(fc.constantFrom(KEY, KEY.slice(0, 5), "é", "s", "\n"));
    const property = fc.asyncProperty(
      pieces,
      fc.integer({ min: 1, max: 40 }),
      async (parts, size) => {
        const bytes = Buffer.from(parts.join(""));
        const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, i) =>
          bytes.subarray(i * size, (i + 1) * size),
        );
        expect(await text(maskKeyInStream(chunks, KEY))).toBe(
          parts.join("").replaceAll(KEY, "*".repeat(KEY.length)),
        );
      },
    );
    await fc.assert(property, { seed: 1 });
  });

  it("is left alone in the model's text when it is only a word", async () => {
    const { url } = await upstreamThat((response) => response.end("run ollama serve"));
    expect(await text(await raw(await proxyTo(url, { key: "ollama" })))).toBe("run ollama serve");
  });
});

describe("endpoints", () => {
  it.each([
    ["POST", "/v1/organizations/api_keys"],
    ["POST", "/v1/files"],
    ["POST", "/v1/messages/batches"],
    ["GET", "/v1/responses/resp_1"],
    ["DELETE", "/v1/models/tuned"],
    ["GET", "/v1/models/../files"],
    ["GET", "/v1/models/%2e%2e"],
    ["POST", "//other.invalid/v1/messages"],
    ["POST", "http://other.invalid/v1/messages"],
  ])("%s %s does not go upstream", async (method, path) => {
    const { url, seen } = await upstreamThat(ok);
    expect((await raw(await proxyTo(url), { method, path })).statusCode).toBe(404);
    expect(seen).toEqual([]);
  });

  it("no admitted path changes when a server normalises it", () => {
    const part = fc.constantFrom("/", "..", ".", "%2e", "%2F", "%3A", "\\", "a", "#", ";", "@");
    const around = fc.constantFrom(["/model/", "/invoke"], ["/v1beta/models/", ":countTokens"]);
    const property = fc.property(
      around,
      fc.array(part, { maxLength: 5 }),
      ([start, end], middle) => {
        const path = findEndpoint("POST", start + middle.join("") + end, GEMINI)?.path;
        if (path)
          expect(new URL(decodeURIComponent(path), "http://host.invalid").pathname).toBe(
            decodeURIComponent(path),
          );
      },
    );
    fc.assert(property, { seed: 1, numRuns: 3000 });
  });

  it.each(["application-inference-profile/abc", "inference-profile/eu.anthropic.claude-v1:0"])(
    "admits %s",
    (name) => {
      const arn = encodeURIComponent(`arn:aws:bedrock:eu-west-1:1:${name}`);
      expect(findEndpoint("POST", `/model/${arn}/invoke`, GEMINI)?.protocol).toBe("anthropic");
    },
  );

  // With its cursor dropped, a client would fetch the first page for ever.
  it.each(["/v1/models?after_id=a", "/v1beta/models?pageToken=a", "/v1/models/vendor%2Fname"])(
    "passes %s whole",
    async (path) => {
      const { url, seen } = await upstreamThat((response) => response.writeHead(304).end());
      expect((await raw(await proxyTo(url), { method: "GET", path })).statusCode).toBe(304);
      expect(seen[0].url).toBe(path);
    },
  );
});

describe.each([false, true])("faults, gate %s", (gated) => {
  const through = (url, notify?) =>
    proxyTo(url, { notify, gate: gated ? testGate("judge").gate : undefined });
  const EVENT =
    'event: content_block_delta\ndata: {"type": "content_block_delta", "delta": {"text": "Hi"} }\n\n';

  it("passes an error unchanged", async () => {
    const { url } = await upstreamThat((response) =>
      response.writeHead(429, { "retry-after": "7" }).end("slow {down"),
    );
    const response = await raw(await through(url));
    expect([response.statusCode, response.headers["retry-after"], await text(response)]).toEqual([
      429,
      "7",
      "slow {down",
    ]);
  });

  it.each([
    [
      "answered 429: a rate limit or a quota is used up",
      (response) => response.writeHead(429).end(),
    ],
    ["answered 529: it is overloaded or has a fault", (response) => response.writeHead(529).end()],
    [
      "answered 401: it does not take the key in ANTHROPIC_API_KEY",
      (response) => response.writeHead(401).end(),
    ],
    ["failed: the connection was cut", (response) => response.socket.resetAndDestroy()],
    [
      "failed: the connection was cut",
      (response) => response.write(EVENT, () => response.destroy()),
    ],
  ])("tells the user once that it %s", async (trouble, handle) => {
    const { url } = await upstreamThat(handle);
    const notify = vi.fn();
    const proxy = await through(url, notify);
    for (const _retry of [1, 2]) await text(await raw(proxy)).catch(() => {});
    expect(notify.mock.calls).toEqual([[`The model service at ${new URL(url).host} ${trouble}.`]]);
  });

  it("tells the user of a stall, and still passes the late reply", async () => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    onTestFinished(() => {
      vi.useRealTimers();
    });
    const { url } = await upstreamThat((response) => {
      vi.advanceTimersByTime(90_000);
      response.end(EVENT);
    });
    const notify = vi.fn();
    expect(await text(await raw(await through(url, notify)))).toBe(EVENT);
    expect(notify.mock.calls).toEqual([[expect.stringContaining("has sent nothing for 90 s")]]);
  });

  it("passes text while the upstream stalls, and hangs up when the agent does", async () => {
    const { url, seen } = await upstreamThat((response) => response.write(EVENT));
    const notify = vi.fn();
    const response = await raw(await through(url, notify));
    expect(String((await once(response, "data"))[0])).toBe(EVENT);
    response.destroy();
    await new Promise((resolve) => seen[0].socket.once("close", resolve));
    expect(notify).not.toHaveBeenCalled();
  });

  it("shows a reset in mid-stream as a broken reply", async () => {
    const { url, seen } = await upstreamThat((response) => response.write(EVENT));
    const response = await raw(await through(url));
    seen[0].socket.resetAndDestroy();
    await expect(text(response)).rejects.toThrow("aborted");
  });

  it("names the upstream that resets before it replies", async () => {
    const { url } = await upstreamThat((response) => response.socket.resetAndDestroy());
    const response = await raw(await through(url));
    expect([response.statusCode, await text(response)]).toEqual([
      502,
      expect.stringContaining(new URL(url).host),
    ]);
  });

  it("neither follows a redirect nor shows it to the agent", async () => {
    const elsewhere = await upstreamThat(ok);
    const { url } = await upstreamThat((response) =>
      response.writeHead(307, { location: elsewhere.url }).end(),
    );
    const response = await raw(await through(url));
    expect([response.statusCode, response.headers.location, elsewhere.seen]).toEqual([
      400,
      undefined,
      [],
    ]);
    expect(await text(response)).toContain("ANTHROPIC_BASE_URL");
  });
});

it("shows half an event as a broken reply, and tells the user", async () => {
  const { url } = await upstreamThat((response) =>
    response.end('data: {"type":"ping"}\n\ndata: {"type":"cont'),
  );
  const notify = vi.fn();
  const response = await raw(await proxyTo(url, { notify, gate: testGate("judge").gate }));
  await expect(text(response)).rejects.toThrow("aborted");
  expect(notify.mock.calls).toEqual([
    [expect.stringContaining("it ended in the middle of an event")],
  ]);
});

it("reuses its connection, and opens another when that one has gone stale", async () => {
  const { url, seen } = await upstreamThat((response) =>
    seen.length === 2 ? response.socket.destroy() : ok(response),
  );
  const proxy = await proxyTo(url);
  for (const _ of [1, 2]) expect(await text(await raw(proxy))).toBe("{}");
  expect(seen.map(({ socket }) => socket === seen[0].socket)).toEqual([true, true, false]);
});

it("refuses a request past the size limit, and serves the next", async () => {
  const { url, seen } = await upstreamThat(ok);
  const proxy = await proxyTo(url);
  const post = async (body) =>
    (await fetch(`${proxy}/v1/messages`, { method: "POST", body })).status;
  expect([
    await post(Buffer.alloc(65 * 2 ** 20)),
    await post(JSON.stringify({ system: "x".repeat(2 ** 20) })),
    seen.length,
  ]).toEqual([413, 200, 1]);
});

it("opens the route again after a failure, and keeps it once it is open", async () => {
  const { url } = await upstreamThat(ok);
  const route = vi.fn(async () => routeTo(new URL(url), {}));
  route.mockRejectedValueOnce(new Error("the gateway is busy"));
  const proxy = await proxyTo(url, { route });
  for (const status of [502, 200, 200]) expect((await raw(proxy)).statusCode).toBe(status);
  expect(route).toHaveBeenCalledTimes(2);
});
