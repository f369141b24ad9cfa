import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { KEY } from "../model-proxy/support.ts";
import { SHARED_HOME, sandboxAt, scratch } from "../support/cli.ts";
import { certificateFor } from "../support/network.ts";
import { DENIED, modelThatCalls } from "./model-support.ts";

const BEARER = { authorization: `Bearer ${KEY}` };

it.each([
  [
    "an API key",
    "ANTHROPIC_BASE_URL",
    { ANTHROPIC_API_KEY: KEY },
    /^\/v1\/messages/,
    { "x-api-key": KEY },
  ],
  [
    "a subscription token",
    "ANTHROPIC_BASE_URL",
    { CLAUDE_CODE_OAUTH_TOKEN: KEY },
    /^\/v1\/messages/,
    { ...BEARER, "anthropic-beta": expect.stringContaining("oauth") },
  ],
  [
    "Bedrock",
    "ANTHROPIC_BEDROCK_BASE_URL",
    { CLAUDE_CODE_USE_BEDROCK: "1", AWS_BEARER_TOKEN_BEDROCK: KEY, AWS_REGION: "eu-west-1" },
    /^\/model\/.+\/invoke-with-response-stream$/,
    BEARER,
  ],
  [
    "Vertex",
    "ANTHROPIC_VERTEX_BASE_URL",
    {
      CLAUDE_CODE_USE_VERTEX: "1",
      CLOUDSDK_AUTH_ACCESS_TOKEN: KEY,
      CLOUD_ML_REGION: "global",
      ANTHROPIC_VERTEX_PROJECT_ID: "mine",
    },
    /^\/projects\/mine\/locations\/global\/.+:streamRawPredict/,
    BEARER,
  ],
  [
    "Foundry",
    "ANTHROPIC_FOUNDRY_BASE_URL",
    { CLAUDE_CODE_USE_FOUNDRY: "1", ANTHROPIC_FOUNDRY_AUTH_TOKEN: KEY },
    /^\/v1\/messages/,
    BEARER,
  ],
])(
  "Claude Code works with %s, which stays on the host",
  async (_, addressVariable, variables, path, headers) => {
    const project = scratch();
    const { url, seen, results } = await modelThatCalls(["env > allowed", DENIED]);
    const run = await sandboxAt(SHARED_HOME)(["run", "claude", project, "-p", "go"], {
      env: { ...variables, [addressVariable]: url },
    });
    expect(run).toMatchObject({ exitCode: 0, stdout: "All done." });
    expect(seen.at(-1)).toMatchObject({ url: expect.stringMatching(path), headers });
    expect(readdirSync(project)).toEqual(["allowed"]);
    expect(readFileSync(join(project, "allowed"), "utf8")).not.toContain(KEY);
    expect(results()[1]).toContain("secrets.private-key");
    // The history shows the stand-in, so it was the wire that stopped the call.
    expect(seen.at(-1).body).not.toContain("touch denied");
  },
);

it("behind a gateway, Claude Code's settings go in, and its token and headers stay on the host", async () => {
  const project = scratch();
  const { url, seen } = await modelThatCalls(["env > variables"]);
  const env = {
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: KEY,
    ANTHROPIC_AUTH_TOKEN: "made-up-gateway-token",
    ANTHROPIC_CUSTOM_HEADERS: "X-Team: made-up-team-pass",
    ANTHROPIC_MODEL: "team/coder",
  };
  await sandboxAt(SHARED_HOME)(["run", "claude", project, "-p", "go"], { env });
  const { headers, body } = seen.at(-1);
  expect(headers).toMatchObject({
    authorization: "Bearer made-up-gateway-token",
    "x-team": "made-up-team-pass",
  });
  expect(JSON.stringify(headers)).not.toContain(KEY);
  expect(JSON.parse(body).model).toBe("team/coder");
  expect(readFileSync(join(project, "variables"), "utf8")).not.toContain("made-up");
});

it("Claude Code's WebFetch reads a page of an allowed host", async () => {
  // Unlike 127.0.0.1, this loopback address is outside the sandbox for its clients.
  const host = "127.0.0.2";
  const { key, cert } = certificateFor(`IP:${host}`);
  const project = scratch({ "site.crt": cert });
  const site = createServer({ key, cert }, (_, answer) =>
    answer.setHeader("content-type", "text/plain").end("a page on walruses"),
  );
  await once(site.listen(0, host), "listening");
  onTestFinished(() => site.close().closeAllConnections());
  const address = `${host}:${site.address().port}`;
  const { url, seen } = await modelThatCalls([
    { tool: "WebFetch", input: { url: `https://${address}/`, prompt: "Sum up." } },
  ]);
  const flags = ["--allow-host", address, "-e", `NODE_EXTRA_CA_CERTS=${join(project, "site.crt")}`];
  await sandboxAt(SHARED_HOME)(["run", "claude", project, ...flags, "-p", "go"], {
    env: { ANTHROPIC_BASE_URL: url },
  });
  expect(seen.map(({ body }) => body).join()).toContain("a page on walruses");
});

it("Codex's web search goes through the proxy", async () => {
  const search = 'text(await tools.web__run({ search_query: [{ q: "walrus" }] }))';
  const answerSearch = (response) =>
    response.req.url.endsWith("/alpha/search") && response.end('{"output":"found a walrus"}');
  const { url, seen, results } = await modelThatCalls(
    [{ tool: "exec", input: search }],
    answerSearch,
  );
  await sandboxAt(SHARED_HOME)(["run", "codex", scratch(), "-p", "go"], {
    env: { OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: KEY },
  });
  expect(results()[0]).toContain("found a walrus");
  expect(seen.find((request) => request.url === "/v1/alpha/search").headers).toMatchObject(BEARER);
});

it.each(["claude", "claude@2.1.156"])(
  "the guard sees, once, what a failed command of %s printed",
  async (agent) => {
    const { url } = await modelThatCalls([
      "echo ghp_$(printf %036d 0 | sed s/0000/aB3x/g); exit 1",
    ]);
    const sandbox = sandboxAt(SHARED_HOME, { cwd: scratch(), env: { ANTHROPIC_BASE_URL: url } });
    const { stderr } = await sandbox(["run", agent, "-p", "go"]);
    expect(stderr).toContain("1 tool call, 1 flagged");
  },
);
