import { createHash, randomBytes } from "node:crypto";
import { statSync } from "node:fs";
import { createServer } from "node:http";
import { PassThrough } from "node:stream";
import { buffer, text } from "node:stream/consumers";
import { finished } from "node:stream/promises";
import { setImmediate } from "node:timers/promises";
import { execa } from "execa";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ANTHROPIC } from "../../../harnesses/shared/providers.ts";
import { findEndpoint } from "../../../model-proxy/endpoints.ts";
import { send } from "../../../model-proxy/send.ts";
import { resolveUpstream } from "../../../model-proxy/upstream.ts";
import { connectToRelay } from "../../../runtime/openshell/channel.ts";
import { prepareExec } from "../../../runtime/openshell/exec.ts";
import { paceStdio } from "../../../runtime/openshell/pace.ts";
import { startInside } from "../../../runtime/openshell/ssh.ts";
import { uploadWork } from "../../../runtime/openshell/upload.ts";
import { routeThroughSandbox } from "../../../sandbox/backends/openshell/model-route.ts";
import { listening, received } from "../../support/channel.ts";
import { scratch, scratchState } from "../../support/cli.ts";
import { COURIER_TO_LOOPBACK, hasLandlock, replayCli, standInTarget } from "./support.ts";

const MIB = 2 ** 20;
const LARGE = randomBytes(12 * MIB);
const DIGEST = createHash("sha256").update(LARGE).digest("hex");
/** Reads nothing for a while, as a busy program does. */
const SLOW_DIGEST = `sleep 1; head -c ${LARGE.length} | sha256sum`;

test("2 MiB goes out at once, and each receipt lets 256 KiB more go", async () => {
  const command = { stdin: new PassThrough(), stderr: new PassThrough() };
  let sent = 0;
  command.stdin.on("data", (bytes) => (sent += bytes.length));
  paceStdio(command, "receipt").stdin.write(LARGE);
  await setImmediate();
  expect(sent).toBe(2 * MIB);
  command.stderr.write("\0receipt\0receipt");
  await setImmediate();
  expect(sent).toBe(2.5 * MIB);
});

test("stderr loses its receipts and nothing else, wherever it is cut", async () => {
  const pieces = fc.array(fc.constantFrom("\0abc", "\0", "\0a", "\0ab", "ab", "x", "\n"));
  const property = fc.asyncProperty(pieces, fc.integer({ min: 1, max: 9 }), async (parts, size) => {
    const whole = parts.join("");
    const command = { stdin: new PassThrough(), stderr: new PassThrough() };
    const output = text(paceStdio(command, "abc").stderr);
    for (let at = 0; at < whole.length; at += size) {
      command.stderr.write(whole.slice(at, at + size));
      await setImmediate();
    }
    command.stderr.end();
    expect(await output).toBe(whole.replaceAll("\0abc", ""));
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

describe.runIf(process.platform === "linux")("against a server that allows 4 MiB unread", () => {
  test("input that is not paced ends the command with 74", async () => {
    const options = { env: replayCli().env, input: LARGE, reject: false };
    expect((await execa("ssh", ["sleep 20"], options)).exitCode).toBe(74);
  });

  test("the channel carries a flood to a relay that is slow to read", async () => {
    const cli = replayCli();
    cli.program("serve", `echo hello; ${SLOW_DIGEST}`);
    const channel = await connectToRelay(standInTarget(cli));
    channel.write(LARGE);
    expect(String(await received(channel))).toContain(DIGEST);
    expect(cli.mostUnread()).toBeLessThanOrEqual(2 * MIB);
  });

  test("a large project is uploaded at the first try", async () => {
    const cli = replayCli();
    cli.program("mkdir", 'sleep 1; exec /bin/mkdir "$@"');
    const tree = { local: scratch({ large: LARGE }), inside: scratch(), except: [] };
    await uploadWork(scratchState(), standInTarget(cli), { trees: [tree] });
    expect(statSync(`${tree.inside}/large`).size).toBe(LARGE.length);
    expect(cli.mostUnread()).toBeLessThanOrEqual(2 * MIB);
  });

  test("a large model request passes a courier that is slow to connect", async () => {
    const cli = replayCli();
    Object.assign(cli.env, { SANDBOX_MODEL_KEY: "placeholder", NODE_EXTRA_CA_CERTS: "/dev/null" });
    cli.program("busybox", `sleep 1; ${COURIER_TO_LOOPBACK}`);
    const port = await listening(
      createServer(async (request, response) => response.end(`${(await buffer(request)).length}`)),
    );
    const upstream = resolveUpstream([ANTHROPIC], {
      ANTHROPIC_API_KEY: "made-up-key",
      ANTHROPIC_BASE_URL: `http://127.0.0.1:${port}`,
    });
    const route = await routeThroughSandbox(standInTarget(cli), upstream);
    const endpoint = findEndpoint("POST", "/v1/messages", ANTHROPIC);
    const signal = AbortSignal.timeout(30_000);
    const request = { method: "POST", endpoint, headers: {}, body: LARGE, signal };
    expect(await text((await send(upstream, route, request)).body)).toBe(`${LARGE.length}`);
    route.agent.destroy();
  });

  test.runIf(hasLandlock).each([
    ["a pipe", undefined, ""],
    ["a terminal", { rows: 24, columns: 80 }, "stty raw -echo;"],
  ])("a process gets a large input through %s", async (_, terminal, setUp) => {
    const start = prepareExec(standInTarget(), ["/usr", "/lib", "/bin", "/etc", "/dev"]);
    const argv = ["sh", "-c", `${setUp} echo ready; ${SLOW_DIGEST}; printf said >&2`];
    const child = start({ argv, env: {}, cwd: "/usr", terminal });
    child.stdout.once("data", () => child.stdin.end(LARGE));
    const output = Buffer.concat(await Promise.all([child.stdout, child.stderr].map(received)));
    expect(String(output)).toBe(`ready\n${DIGEST}  -\nsaid`);
    expect(await child.exited).toBe(0);
  });

  test("a writer is not left waiting for a command that ended without reading", async () => {
    const command = startInside(standInTarget(), "exit 3", "any");
    await finished(command.stdin.end(LARGE), { readable: false });
    expect(await command.status).toBe(3);
  });
});
