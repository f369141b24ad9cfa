import { existsSync, readFileSync, rmSync } from "node:fs";
import { createServer, request } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { execaSync } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { shellCall } from "../../harnesses/shared/shell-call.ts";
import { demoScript } from "../../mock-model/demo.ts";
import { startMockModel } from "../../mock-model/server.ts";
import { listening } from "../support/channel.ts";
import { SHARED_HOME, sandboxAt, scratch } from "../support/cli.ts";
import { builtImage } from "../support/images.ts";
import { onTerminal } from "../support/pty.ts";

const HOSTS = ["platform.claude.com", "api.anthropic.com", "auth.openai.com", "chatgpt.com"];

/**
 * Stands in for the vendors as the host's HTTPS proxy, on loopback. The command line gets a resolver that knows no
 * name, so nothing leaves the machine. `answers` are by path; any other request that takes a model goes to the mock.
 */
async function vendors(answers) {
  const cwd = scratch({
    "no-dns.cjs":
      'require("dns").promises.lookup = async () => { throw new Error("no DNS in this test"); };',
  });
  const make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
  const names = HOSTS.map((host) => `DNS:${host}`).join(",");
  const leaf = `-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=${names}`;
  execaSync("openssl", `${make} -subj /CN=ca -keyout ca.key -out ca.pem`.split(" "), { cwd });
  execaSync(
    "openssl",
    `${make} -subj /CN=vendor -keyout key.pem -out cert.pem ${leaf}`.split(" "),
    { cwd },
  );
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => readFileSync(join(cwd, name)));
  const mock = await startMockModel({ script: demoScript(shellCall) });
  onTestFinished(mock.close);
  const modelCalls = [];
  const secure = createSecureServer({ key, cert }, async (asked, answer) => {
    const [body, { method, headers, url }] = [await text(asked), asked];
    if (answers[url])
      return answer.setHeader("content-type", "application/json").end(JSON.stringify(answers[url]));
    if (!/\/(messages|responses)/.test(url)) return answer.writeHead(404).end();
    modelCalls.push({
      url: headers.host + url,
      authorization: headers.authorization,
      key: headers["x-api-key"],
    });
    const relay = (reply) => reply.pipe(answer.writeHead(reply.statusCode, reply.headers));
    request(mock.url + url.replace("/backend-api/codex", "/v1"), { method }, relay).end(body);
  });
  const proxy = createServer().on("connect", (_asked, socket) => {
    socket.on("error", () => socket.destroy()).write("HTTP/1.1 200 OK\r\n\r\n");
    secure.emit("connection", socket);
  });
  const url = `http://127.0.0.1:${await listening(proxy)}`;
  const env = {
    ...{ HTTPS_PROXY: url, https_proxy: url, NO_PROXY: "", no_proxy: "" },
    NODE_EXTRA_CA_CERTS: join(cwd, "ca.pem"),
    NODE_OPTIONS: `--require ${join(cwd, "no-dns.cjs")}`,
    HOME: scratch({ ".claude/.credentials.json": "host-login", ".codex/auth.json": "host-login" }),
  };
  return { env, modelCalls };
}

/** Builds and checks the image with the machine's own network settings, and starts and ends signed out. */
async function prepare(harness) {
  const signOut = () =>
    rmSync(join(SHARED_HOME, "logins", harness), { recursive: true, force: true });
  signOut();
  onTestFinished(signOut);
  expect(
    (await sandboxAt(SHARED_HOME)(["run", harness, scratch(), "--mock", "--", "--version"]))
      .exitCode,
  ).toBe(0);
}

/** A headless run in another project, with no key and no flag. */
async function expectSignedIn(harness, env) {
  const project = scratch();
  const prompt = "Run:\n$ touch allowed\n$ touch blocked; git push --force origin main";
  const result = await sandboxAt(SHARED_HOME)(["run", harness, project, "-p", prompt], { env });
  expect(result.exitCode, result.stderr).toBe(0);
  expect(["allowed", "blocked"].map((name) => existsSync(join(project, name)))).toEqual([
    true,
    false,
  ]);
}

test("Claude Code's /login inside serves later runs in any project", async () => {
  await prepare("claudecode");
  const { env, modelCalls } = await vendors({
    "/v1/oauth/token": {
      ...{ access_token: "made-up-access", refresh_token: "made-up-refresh", expires_in: 28_800 },
      scope: "user:inference user:profile",
    },
    "/api/oauth/profile": {
      account: { uuid: "a", email: "user@example.com" },
      organization: { uuid: "o", organization_type: "claude_max" },
    },
    "/api/oauth/claude_cli/roles": {},
  });
  const refused = await sandboxAt(SHARED_HOME)(["run", "claude", scratch(), "-p", "hi"], { env });
  expect(refused).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("--login") });
  const tooEarly = await sandboxAt(SHARED_HOME)(
    ["run", "claude", scratch(), "--login", "-p", "hi"],
    { env },
  );
  expect(tooEarly).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("Sign in first") });

  const terminal = onTerminal(["run", "claude", "--login"], scratch(), env);
  await terminal.sees(/bypass\s*permissions/i);
  await terminal.typeUntil("/login", /Sign\s*in\s*with\s*your/i);
  await terminal.typeUntil("\r", /Select\s*login\s*method/i);
  await terminal.typeUntil("\r", /Paste\s*code/i);
  await terminal.typeUntil("made-up-code#state", /\*{4}/);
  await terminal.typeUntil("\r", /Login\s*successful/i);
  await expectSignedIn("claudecode", env);
  expect(modelCalls.at(-1)).toEqual({
    url: "api.anthropic.com/v1/messages?beta=true",
    authorization: "Bearer made-up-access",
  });
});

test("Codex's device login inside serves later runs in any project", async () => {
  await prepare("codex");
  const claims = {
    exp: 4e9,
    "https://api.openai.com/auth": { chatgpt_account_id: "a", chatgpt_plan_type: "enterprise" },
  };
  const token = [{ alg: "none" }, claims, "made-up"]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
  const { env, modelCalls } = await vendors({
    "/api/accounts/deviceauth/usercode": {
      device_auth_id: "d",
      user_code: "MADE-UP",
      interval: "0",
    },
    "/api/accounts/deviceauth/token": {
      authorization_code: "c",
      code_challenge: "c",
      code_verifier: "v",
    },
    "/backend-api/wham/accounts/check": {
      accounts: [
        {
          id: "a",
          workspace_backend_origin: "NO_CONSTRAINT",
          account_routing_override: "NO_CONSTRAINT",
        },
      ],
    },
    "/backend-api/wham/config/bundle": {},
    "/oauth/token": { id_token: token, access_token: token, refresh_token: "made-up-refresh" },
  });
  const terminal = onTerminal(["run", "codex", "--login"], scratch(), env);
  await terminal.sees(/Device\s*Code/);
  await terminal.typeUntil("2", /Signed\s*in/i);
  await expectSignedIn("codex", env);
  const next = onTerminal(["run", "codex", "--", "$ echo $((6*7))00"], scratch(), env);
  await next.sees(/asked\s*for\s*these\s*commands.*4200/s);
  expect(modelCalls.at(-1)).toEqual({
    url: "chatgpt.com/backend-api/codex/responses",
    authorization: `Bearer ${token}`,
  });
});

test("with no key, an image that fails the check is exit 4, and one that passes is exit 2", async () => {
  const run = (image) =>
    sandboxAt(SHARED_HOME)(["run", "claude", scratch(), "--image", image, "-p", "hi"]);
  expect((await run((await builtImage("shell")).imageId)).exitCode).toBe(4);
  const keyless = await run((await builtImage("claude")).imageId);
  expect(keyless).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("ANTHROPIC_API_KEY"),
  });
});

test("--mock with no key, terminal or prompt shows the demo", async () => {
  const result = await sandboxAt(SHARED_HOME)(["run", "claude", scratch(), "--mock"]);
  expect(result).toMatchObject({
    exitCode: 0,
    stderr: expect.stringContaining("2 tool calls, 1 blocked"),
  });
});
