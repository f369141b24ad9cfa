import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { KEY } from "../model-proxy/support.ts";
import { SHARED_HOME, sandboxAt, scratch } from "../support/cli.ts";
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
