import { createServer } from "node:net";
import fc from "fast-check";
import { describe, expect, it, onTestFinished } from "vitest";
import { findHarness, HARNESSES } from "../../harnesses/registry.ts";
import { headersForUpstream } from "../../model-proxy/headers.ts";
import { createModelProxy } from "../../model-proxy/proxy.ts";
import { resolveUpstream } from "../../model-proxy/upstream.ts";
import { loginUpstream } from "../../sandbox/personal/login.ts";
import { KEY, listen, upstreamThat } from "./support.ts";

const GATEWAY = "http://127.0.0.1:4000";
const BOTH = { ANTHROPIC_API_KEY: "key", ANTHROPIC_AUTH_TOKEN: "token" };
const resolve = (name, env) => resolveUpstream(findHarness(name).providers, env);

function serve(upstream) {
  const proxy = createModelProxy({ upstream, env: {} });
  onTestFinished(proxy.close);
  return listen(createServer(proxy.accept));
}

describe("keys", () => {
  const anthropicUsers = HARNESSES.filter(({ providers }) =>
    providers.some(({ name }) => name === "anthropic"),
  );

  it.each(anthropicUsers)(
    "a gateway never gets the Anthropic key of $name beside a token",
    ({ name }) => {
      expect(resolve(name, { ...BOTH, ANTHROPIC_BASE_URL: GATEWAY }).credential.value).toBe(
        "token",
      );
    },
  );

  it.each([
    ["claude", BOTH, { authorization: "Bearer token" }],
    ["opencode", BOTH, { "x-api-key": "key" }],
    ["codex", { OPENAI_API_KEY: "a", CODEX_API_KEY: "b" }, { authorization: "Bearer b" }],
    ["gemini", { GEMINI_API_KEY: "a", GOOGLE_API_KEY: "b" }, { "x-goog-api-key": "a" }],
    [
      "gemini",
      { GEMINI_API_KEY: "a", GEMINI_API_KEY_AUTH_MECHANISM: "bearer" },
      { authorization: "Bearer a" },
    ],
    [
      "copilot",
      {
        COPILOT_GITHUB_TOKEN: "a",
        COPILOT_PROVIDER_BASE_URL: GATEWAY,
        COPILOT_PROVIDER_API_KEY: "b",
      },
      { authorization: "Bearer b" },
    ],
  ])("%s takes %j in its own order", (name, env, sent) => {
    expect(headersForUpstream({}, resolve(name, env))).toEqual({
      ...sent,
      "accept-encoding": "identity",
    });
  });
});

describe("settings", () => {
  const claude = (env) => resolve("claude", { ANTHROPIC_API_KEY: "made-up-key-value", ...env });

  it("go in, and no other variable does", () => {
    const settings = {
      ANTHROPIC_DEFAULT_OPUS_MODEL: "team/coder[1m]",
      CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS: "1",
    };
    const others = {
      CLAUDE_CODE_SIMPLE: "1",
      ANTHROPIC_CUSTOM_HEADERS: "A: b",
      CLAUDE_CODE_EXTRA_BODY: "x",
    };
    expect(claude({ ...settings, ...others }).settings).toEqual(settings);
  });

  it.each([
    ["m-made-up-key-value", "secret"],
    [KEY, "secret"],
    ["{file:/etc/passwd}", "plain text"],
    ["a\nb", "plain text"],
  ])("may not be %j", (value, reason) => {
    expect(() => claude({ ANTHROPIC_MODEL: value })).toThrow(reason);
  });

  it.each(HARNESSES)(
    "of $name include no key, address, header or off-switch",
    ({ providers, probes }) => {
      const forbidden = [
        ...(probes?.offSwitches ?? []).flatMap(({ env = {} }) => Object.keys(env)),
        ...providers.map(({ baseUrlVariable }) => baseUrlVariable),
        ...providers
          .flatMap(({ credentials, headerVariables = [] }) => [...credentials, ...headerVariables])
          .map(({ variable }) => variable),
      ];
      const patterns = providers.flatMap(({ settings = [] }) => settings);
      const isSetting = (name) =>
        patterns.some((pattern) => pattern === name || pattern.test?.(name));
      expect(forbidden.filter(isSetting)).toEqual([]);
    },
  );
});

describe("custom headers", () => {
  it.each([
    [
      "codex",
      { OPENAI_API_KEY: "k", OPENAI_ORGANIZATION: "o", OPENAI_PROJECT: "p" },
      { "openai-organization": "o", "openai-project": "p" },
    ],
    [
      "gemini",
      { GEMINI_API_KEY: "k", GEMINI_CLI_CUSTOM_HEADERS: "A:1, B:x,y" },
      { a: "1", b: "x,y" },
    ],
    [
      "opencode",
      { OPENROUTER_API_KEY: "k", OPENAI_ORG_ID: "o", ANTHROPIC_CUSTOM_HEADERS: "A: 1" },
      {},
    ],
  ])("of %s are read from %j, for their own provider only", (name, env, headers) => {
    expect(resolve(name, env).headers).toEqual(headers);
  });

  it("are valid, or refused without their text", () => {
    const piece = fc.constantFrom("Host", "X-A", ":", " ", "\n", "\r", "hush", "é", "\0");
    fc.assert(
      fc.property(fc.array(piece), (pieces) => {
        let headers = {};
        try {
          ({ headers } = resolve("claude", { ...BOTH, ANTHROPIC_CUSTOM_HEADERS: pieces.join("") }));
        } catch (error) {
          expect(error).toMatchObject({
            exitCode: 2,
            message: expect.not.stringContaining("hush"),
          });
        }
        expect(new Headers(headers).has("host")).toBe(false);
      }),
      { seed: 1, numRuns: 300 },
    );
  });

  it("are added on the host, and a reply cannot repeat them", async () => {
    const { url, seen } = await upstreamThat((response, { headers }) =>
      response.writeHead(401, { "x-team": headers["x-team"] }).end(`bad ${headers["x-team"]}`),
    );
    const custom = "X-Team: made-up-pass\nanthropic-beta: mine";
    const proxy = await serve(
      resolve("claude", { ANTHROPIC_BASE_URL: url, ANTHROPIC_CUSTOM_HEADERS: custom }),
    );
    const headers = { "x-team": "forged", "anthropic-beta": "own" };
    const reply = await fetch(`${proxy}/v1/messages`, { method: "POST", headers, body: "{}" });
    expect(seen[0].headers).toMatchObject({
      "x-team": "made-up-pass",
      "anthropic-beta": "own,mine",
    });
    expect(reply.headers.has("x-team")).toBe(false);
    expect(await reply.text()).toBe("bad ************");
  });
});

it.each([
  ["GET", "/backend-api/wham/usage", ["/backend-api/wham/usage"]],
  ["POST", "/v1/images/generations", ["/backend-api/codex/images/generations"]],
  ["POST", "/backend-api/wham/usage", []],
  ["GET", "/backend-api/wham/tasks", []],
  ["POST", "/backend-api/codex/responses", []],
])("with a ChatGPT login, %s %s reaches %j", async (method, path, reached) => {
  const { url, seen } = await upstreamThat((response) => response.end("{}"));
  const { login } = findHarness("codex").personal;
  const proxy = await serve(loginUpstream(login, { OPENAI_BASE_URL: `${url}/backend-api/codex` }));
  await fetch(proxy + path, { method, body: method === "POST" ? "{}" : undefined });
  expect(seen.map((request) => request.url)).toEqual(reached);
});
