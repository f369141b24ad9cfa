import { chownSync, existsSync, readFileSync, statSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { shellCall } from "../../harnesses/shared/shell-call.ts";
import { demoScript } from "../../mock-model/demo.ts";
import { startMockModel } from "../../mock-model/server.ts";
import { listening } from "../support/channel.ts";
import { SHARED_HOME, sandboxAt, scratch } from "../support/cli.ts";
import { containersOn, engine } from "../support/images.ts";
import { onTerminal } from "../support/pty.ts";

const sandbox = sandboxAt(SHARED_HOME);
const inShell = (project, script, options = {}) =>
  sandbox(["run", "shell", project, "--", "bash", "-c", script], options);

describe("the sandbox", () => {
  test("has the project at its own path, and new files belong to its owner", async () => {
    const project = scratch();
    if (process.getuid() === 0) chownSync(project, 4321, 4321);
    const result = await inShell(project, "touch new; echo $PWD $HOME; whoami >&2; exit 7");
    expect(result).toMatchObject({ exitCode: 7, stdout: `${project} /sandbox` });
    expect(result.stderr).not.toContain("cannot find name");
    expect(statSync(join(project, "new")).uid).toBe(statSync(project).uid);
    expect(await containersOn(project)).toEqual([]);
  });

  test("has no network and no privileges, and cannot touch the hooks or the relay", async () => {
    const script = `ls /sys/class/net; grep -E 'CapEff|NoNewPrivs' /proc/self/status
      echo >> /opt/sandbox/hook || echo read-only; kill -0 $(pgrep -f '^node /opt/sandbox/relay') || echo out-of-reach`;
    const { stdout } = await inShell(scratch(), script);
    expect(stdout.split("\n")).toEqual([
      "lo",
      "CapEff:\t0000000000000000",
      "NoNewPrivs:\t1",
      "read-only",
      "out-of-reach",
    ]);
  });

  test("passes arguments and piped bytes through unchanged", async () => {
    const words = ["a b", "$(id)", "--debug", "--", "-p", ""];
    const { stdout } = await sandbox(["run", "shell", scratch(), "--", "printf", "[%s]", ...words]);
    expect(stdout).toBe(words.map((word) => `[${word}]`).join(""));
    const input = Buffer.from(Array.from({ length: 3_000_000 }, (_, index) => index % 251));
    const echoed = await inShell(scratch(), "cat", {
      input,
      encoding: "buffer",
      stripFinalNewline: false,
    });
    expect(input.equals(echoed.stdout)).toBe(true);
  });

  test.each([
    ["SIGKILL", undefined],
    ["SIGINT", 130],
    ["SIGTERM", 143],
  ])("does not outlive a %s of the command line", async (signal, exitCode) => {
    const project = scratch();
    const run = inShell(
      project,
      "trap '' INT TERM HUP; setsid sleep 600 & touch started; sleep 600",
    );
    await expect.poll(() => existsSync(join(project, "started")), { timeout: 60_000 }).toBe(true);
    expect(await containersOn(project)).toHaveLength(1);
    run.kill(signal);
    expect((await run).exitCode).toBe(exitCode);
    await expect.poll(() => containersOn(project), { timeout: 30_000 }).toEqual([]);
  });
});

describe("on a terminal", () => {
  test("the size follows the window, Ctrl-C reaches the program, and the settings are restored", async () => {
    const script =
      "trap 'told=1' WINCH; trap 'exit 5' INT; stty size; while sleep 0.1; do ((told)) && stty size; done";
    const terminal = onTerminal(["run", "shell", "--", "bash", "-c", script], scratch());
    await terminal.sees(/30 100/);
    terminal.resize(132, 43);
    await terminal.sees(/43 132/);
    terminal.type("\x03");
    expect(await terminal.ended()).toEqual({ exitCode: 5, restored: true });
  });

  test("the settings are restored when the container is killed", async () => {
    const project = scratch();
    const terminal = onTerminal(
      ["run", "shell", "--", "bash", "-c", "echo up; sleep 600"],
      project,
    );
    await terminal.sees(/^up/m);
    await (await engine()).api.getContainer((await containersOn(project))[0].Id).kill();
    const { exitCode, restored } = await terminal.ended();
    expect([exitCode === 0, restored]).toEqual([false, true]);
  });
});

describe.each([
  {
    harness: "claudecode",
    key: "ANTHROPIC_API_KEY",
    url: "ANTHROPIC_BASE_URL",
    prefix: "",
    ready: /bypass\s*permissions/i,
  },
  {
    harness: "codex",
    key: "OPENAI_API_KEY",
    url: "OPENAI_BASE_URL",
    prefix: "/v1",
    ready: /gpt-\d/i,
  },
])("$harness", ({ harness, key, url, prefix, ready }) => {
  test("without a key, says which one", async () => {
    expect(await sandbox(["run", harness, scratch(), "-p", "hi"])).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining(key),
    });
  });

  test("runs an allowed call from piped stdin, is told why another is blocked, and both are in the log", async () => {
    const project = scratch();
    const input = "Run these:\n$ touch allowed\n$ touch blocked; git push --force origin main\n";
    const result = await sandbox(["run", harness, project, "--mock"], { input });
    expect(result).toMatchObject({
      exitCode: 0,
      stdout: expect.stringContaining("Blocked by sandbox rule"),
    });
    expect(["allowed", "blocked"].map((name) => existsSync(join(project, name)))).toEqual([
      true,
      false,
    ]);
    const name = /--sandbox (\S+)/.exec(result.stderr)[1];
    const log = JSON.parse(
      (await sandbox(["alerts", "--all", "--sandbox", name, "--json"])).stdout,
    );
    expect(log).toMatchObject([
      { harness, verdict: "allow" },
      { harness, verdict: "block" },
    ]);
  });

  test("never holds the key that the upstream receives", async () => {
    const secret = "made-up-key-5d1f0c7e9a";
    const mock = await startMockModel({ script: demoScript(shellCall) });
    onTestFinished(mock.close);
    const seen = [];
    const port = await listening(
      createServer((asked, answer) => {
        seen.push(JSON.stringify(asked.headers));
        const { method, headers } = asked;
        asked.pipe(
          request(mock.url + asked.url, { method, headers }, (reply) =>
            reply.pipe(answer.writeHead(reply.statusCode, reply.headers)),
          ),
        );
      }),
    );
    // The search is in a file, and for a pattern, so that neither it nor the prompt brings the key in.
    const search = `env >found; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline >>found
      grep -rahs -D skip 'made-up-key-[0-9a-f]\\{10\\}' /etc /sandbox /tmp /var /run /opt/sandbox /usr/local/bin >>hits; true`;
    const project = scratch({ "search.sh": search });
    const env = { [key]: secret, [url]: `http://127.0.0.1:${port}${prefix}` };
    expect(
      (await sandbox(["run", harness, project, "-p", "Run:\n$ sh search.sh"], { env })).exitCode,
    ).toBe(0);
    expect(seen.at(-1)).toContain(secret);
    const found = ["found", "hits"].map((name) => readFileSync(join(project, name), "utf8")).join();
    expect(found).toContain("sandbox-placeholder");
    expect(found).not.toContain(secret);
  });

  test("starts its TUI with no dialog, takes a prompt, and leaves on Ctrl-C", async () => {
    const terminal = onTerminal(["run", harness, "--mock"], scratch());
    await terminal.sees(ready);
    await terminal.typeUntil("hello", /hello/);
    const press = (keys) => {
      const timer = setInterval(() => terminal.type(keys), 500);
      onTestFinished(() => clearInterval(timer));
      return () => clearInterval(timer);
    };
    const release = press("\r");
    await terminal.sees(/asked\s*for\s*these\s*commands/);
    release();
    press("\x03");
    expect(await terminal.ended()).toMatchObject({ restored: true });
    expect(terminal.text()).toContain("2 tool calls, 1 blocked");
  });
});
