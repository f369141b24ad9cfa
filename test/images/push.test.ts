import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseDestination } from "../../images/push.ts";
import { registryLogin } from "../../images/registry-login.ts";
import { scratch } from "../support/cli.ts";

test("a destination names its registry", () => {
  expect(parseDestination("localhost:5000/a/b:v1")).toEqual({
    registry: "localhost:5000",
    repository: "localhost:5000/a/b",
    tag: "v1",
  });
  expect(parseDestination("registry.example.com/codex").tag).toBeUndefined();
  for (const text of [
    "codex",
    "team/codex",
    "a.example/Codex",
    "a.example/x@sha256:1",
    "a.example/x?y",
    "",
  ]) {
    expect(() => parseDestination(text)).toThrow(/not a place to push to/);
  }
});

test("a login comes from Docker's file or its helper, and only for its own registry", async () => {
  const folder = scratch({
    "config.json": JSON.stringify({
      auths: { "https://a.example/v2/": { auth: btoa("me:p:w") } },
      credHelpers: { "b.example": "made-up" },
    }),
    "docker-credential-made-up": `#!/bin/sh\nread -r at; echo '{"Username":"<token>","Secret":"for '$at'"}'`,
  });
  chmodSync(join(folder, "docker-credential-made-up"), 0o755);
  const env = { DOCKER_CONFIG: folder, PATH: folder };
  expect(await registryLogin(env, "a.example")).toMatchObject({ username: "me", password: "p:w" });
  expect(await registryLogin(env, "b.example")).toMatchObject({ identitytoken: "for b.example" });
  expect(await registryLogin(env, "c.example")).toMatchObject({ username: "", password: "" });
});

test("a damaged file is named, not quoted", async () => {
  const env = { DOCKER_CONFIG: scratch({ "config.json": "{secret" }) };
  await expect(registryLogin(env, "a.example")).rejects.toThrow(
    /^Cannot read the logins in \S+config.json.$/,
  );
});
