import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { execa } from "execa";
import { expect, test } from "vitest";
import { packagePath } from "../../common/paths.ts";
import { createGuard } from "../../guard/guard.ts";
import { DEFAULT_POSTURE } from "../../guard/posture.ts";
import { makeRules } from "../../guard/rules.ts";
import { claudecode } from "../../harnesses/claudecode/harness.ts";
import { createHookService } from "../../session/hooks.ts";
import { freePort, listening } from "../support/channel.ts";

const CLIENT = readFileSync(packagePath("images/rootfs/opt/sandbox/hook-client"), "utf8");
const ANSWERED = 100;

/** The image's own client, pointed at another port. */
const hook = (port, input) =>
  execa("/bin/bash", ["-c", CLIENT.replace("47001", port), "hook-client", "PreToolUse"], {
    input,
    env: {},
    extendEnv: false,
    reject: false,
  });

async function guarded(options = {}) {
  const log = [];
  const rules = makeRules([
    { id: "test.no", severity: "CRITICAL", reason: "Nö.", contains: "forbidden" },
    { id: "test.mask", severity: "HIGH", reason: "Hidden.", contains: "internal", mask: true },
  ]);
  const policy = () => ({ posture: DEFAULT_POSTURE, rules });
  const guard = createGuard({
    policy,
    place: { project: "/p", home: "/h" },
    abilities: { ask: false, mask: true },
    record: (entry) => log.push(entry),
  });
  const port = await listening(
    createServer(
      createHookService({
        hooks: claudecode.hooks,
        tools: claudecode.tools,
        guard,
        project: "/p",
        ...options,
      }),
    ),
  );
  return { port, log };
}

const call = (content) =>
  JSON.stringify({ tool_name: "Write", tool_input: { file_path: "a", content } });

test("an allowed call gets silence, and a denied one the reason", async () => {
  const { port } = await guarded();
  expect(await hook(port, call("héllo %s \\ 世界"))).toMatchObject({
    exitCode: ANSWERED,
    stdout: "",
  });
  const denied = await hook(port, call(`${"x".repeat(1_000_000)} forbidden`));
  expect(JSON.parse(denied.stdout).hookSpecificOutput).toMatchObject({
    permissionDecision: "deny",
    permissionDecisionReason: expect.stringContaining("Nö."),
  });
});

test("a mask becomes a block for an agent whose model cannot be told of it", async () => {
  const proxied = await guarded();
  expect((await hook(proxied.port, call("internal"))).stdout).toContain("updatedInput");
  const direct = await guarded({ bypassesProxy: true });
  expect((await hook(direct.port, call("internal"))).stdout).toContain('"deny"');
});

test.each([
  ["empty", "", "hook.unreadable"],
  ["cut off", '{"tool_name":', "hook.unreadable"],
  ["of another shape", "[]", "hook.unreadable"],
  ["over 16 MB", call("x".repeat(17 * 2 ** 20)), "hook.too-large"],
])("a payload that is %s is denied and recorded", async (_, payload, rule) => {
  const { port, log } = await guarded();
  expect((await hook(port, payload)).stdout).toContain('"deny"');
  expect(log).toMatchObject([{ rule, verdict: "block" }]);
});

test.each([
  ["says nothing", ""],
  ["is another web server", "HTTP/1.1 200 OK\r\n\r\n\0\0"],
  ["stops after the status", "exit 0\0"],
  ["stops in the body", 'exit 0\0{"hookSpec'],
])("a guard that %s has not answered", async (_, reply) => {
  const port = await listening(
    createServer((socket) =>
      socket
        .on("error", () => {})
        .resume()
        .end(reply),
    ),
  );
  expect(await hook(port, call(""))).toMatchObject({ exitCode: 1, stdout: "" });
});

test("nor has one that is down, or hangs without reading", async () => {
  expect((await hook(await freePort(), call(""))).exitCode).toBe(1);
  const port = await listening(createServer({ pauseOnConnect: true }, (socket) => socket.unref()));
  expect((await hook(port, call("x".repeat(900_000)))).exitCode).toBe(1);
});
