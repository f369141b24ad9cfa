import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { newRunId, StateFolder } from "../../common/state-folder.ts";
import { ANTHROPIC } from "../../harnesses/shared/providers.ts";
import { shellCall } from "../../harnesses/shared/shell-call.ts";
import { startMockModel } from "../../mock-model/server.ts";
import { findEndpoint } from "../../model-proxy/endpoints.ts";
import { send } from "../../model-proxy/send.ts";
import { resolveUpstream } from "../../model-proxy/upstream.ts";
import { targetOfUrl } from "../../network/rule.ts";
import { hasGateway } from "../../runtime/openshell/configured.ts";
import { connectGateway } from "../../runtime/openshell/gateway.ts";
import { readRemoteRuns } from "../../runtime/openshell/remote-run.ts";
import { startOnGateway } from "../../runtime/openshell/start.ts";
import { routeThroughSandbox } from "../../sandbox/backends/openshell/model-route.ts";
import { cleanEnv, scratch } from "../support/cli.ts";
import { deriveImage } from "../support/images.ts";
import {
  breakableGateway,
  GATEWAY_ENV,
  HOME,
  namesOnGateway,
  openshell,
  project,
  sandbox,
  serveToSandboxes,
  THIS_MACHINE,
} from "../support/openshell.ts";
import { onTerminal } from "../support/pty.ts";

const STATE = new StateFolder(HOME);
const KEY = "sk-made-up-key-0123456789abcdefghij";
const SLOWLY = { timeout: 60_000, interval: 500 };
const read = (folder, name) => readFileSync(join(folder, name), "utf8");
const shell = (folder, script, flags = [], options = {}) =>
  sandbox(["run", "shell", folder, ...flags, "--", "bash", "-c", script], options);

/**
 * The variables for a home in which OpenShell holds the key. It lasts, and so does its evidence.
 */
function withProvider(home = `${HOME}-provider`) {
  mkdirSync(home, { recursive: true, mode: 0o700 });
  writeFileSync(join(home, "config.yaml"), "openshell: { keys: provider }");
  return { SANDBOX_HOME: home };
}

/** Starts a script that prints a line when it is ready. */
async function started(folder, script, flags = [], env = {}) {
  const run = shell(folder, script, flags, { stdin: "pipe", env });
  onTestFinished(() => {
    run.kill();
  });
  await once(run.stdout, "data");
  return { run, name: readRemoteRuns(STATE)[0].name };
}

describe.skipIf(!hasGateway(process.env))(
  "on a real gateway (skipped unless OpenShell has one selected)",
  () => {
    let before: string[];
    beforeAll(async () => {
      before = await namesOnGateway();
    });
    afterEach(async () => {
      expect(await namesOnGateway()).toEqual(before);
      expect(readRemoteRuns(STATE)).toEqual([]);
    });

    test.each([
      ["claudecode", "ANTHROPIC", "", "x-api-key", KEY],
      ["codex", "OPENAI", "/v1", "authorization", `Bearer ${KEY}`],
    ])(
      "with its key in a provider, %s is guarded, fenced in and keyless, and its edits arrive",
      async (harness, vendor, prefix, header, sent) => {
        const folder = project({ "kept.txt": "old\n", ".env": "TOKEN=made-up-secret\n" });
        const reached: string[] = [];
        const site = (name) =>
          serveToSandboxes((_request, response) => response.end(`${reached.push(name) && name}\n`));
        const [allowed, other] = [await site("allowed-site"), await site("other-site")];
        const keys = new Set();
        const model = await serveToSandboxes((asked, answer) => {
          keys.add(asked.headers[header]);
          const { method, headers } = asked;
          const onward = request(mock.url + asked.url, { method, headers }, (reply) =>
            reply.pipe(answer.writeHead(reply.statusCode ?? 500, reply.headers)),
          );
          asked.pipe(onward);
        });
        const commands = [
          "echo new > kept.txt; echo ran > allowed.txt",
          "touch blocked.txt; rm -rf ~",
          // OpenShell hashes a client's ancestors, which is slow for an agent's binary. An orphan
          // has none.
          `(sh -c 'sleep 0.2; for at in ${allowed} ${other} ${model}; do curl -so /dev/null -w "%{http_code} " http://$at/; done' &) | cat > codes.txt`,
          "env > seen.txt; grep -rs TOKEN= . >> seen.txt; /courier/busybox true 2> courier.txt",
        ];
        const mock = await startMockModel({
          script({ tools, turn }) {
            const call = commands[turn] && shellCall(commands[turn], tools);
            return call ? { calls: [call] } : { text: "Finished." };
          },
        });
        onTestFinished(mock.close);

        const env = {
          ...withProvider(),
          [`${vendor}_API_KEY`]: KEY,
          [`${vendor}_BASE_URL`]: `http://${model}${prefix}`,
        };
        const run = await sandbox(["run", harness, folder, "--allow-host", allowed, "-p", "Go."], {
          env,
        });

        expect(run.exitCode, run.stderr).toBe(0);
        expect(run.stderr).toMatch(/on openshell, verified, managed tier/i);
        expect([read(folder, "kept.txt"), read(folder, "allowed.txt")]).toEqual(["new\n", "ran\n"]);
        expect(existsSync(join(folder, "blocked.txt"))).toBe(false);
        expect(read(folder, "codes.txt")).toBe("200 403 403 ");
        expect(reached).toEqual(["allowed-site"]);
        expect([...keys]).toEqual([sent]);
        expect(read(folder, "seen.txt")).toContain("HOME=/sandbox");
        expect(read(folder, "seen.txt")).not.toMatch(/made-up|openshell:resolve/);
        expect(read(folder, "courier.txt")).toContain("Permission denied");
      },
    );

    test("by default an agent is checked and runs with no provider on the gateway", async () => {
      const env = { DEBUG: "sandbox:openshell" };
      const run = await sandbox(["run", "codex", project(), "--mock", "-p", "Go."], { env });
      expect(run.exitCode, run.stderr).toBe(0);
      expect(run.stderr).toMatch(/on openshell, verified/i);
      expect(run.stderr).toMatch(/openshell sandbox create .*: status 0 after \d+ ms/);
      expect(run.stderr).not.toContain("provider create");
    });

    test("the check refuses an agent whose key the provider route does not deliver", async () => {
      // This CLI stores another key than the one that it is given.
      const cli = execFileSync("sh", ["-c", "command -v openshell"], { encoding: "utf8" }).trim();
      const bin = scratch();
      const script = `#!/bin/sh\nSANDBOX_MODEL_KEY=another-key exec '${cli}' "$@"\n`;
      writeFileSync(join(bin, "openshell"), script, { mode: 0o755 });
      const env = {
        ...withProvider(scratch()),
        PATH: `${bin}:${process.env.PATH}`,
      };
      const run = await sandbox(["run", "codex", project(), "--mock", "-p", "Go."], { env });
      expect(run.exitCode, run.stderr).toBe(4);
      expect(run.stderr).toMatch(/in the authorization header.*Set openshell.keys to host/);
    });

    test("doctor tries Landlock in a container", async () => {
      await shell(project(), "true");
      const { stdout } = await sandbox(["doctor"]);
      expect(stdout).toMatch(/openshell:landlock.*version \d+, tried in a container/);
    });

    test("pkill ends neither the run nor the sandbox where Landlock holds no signal back", async () => {
      // These scripts scope sockets in place of signals, which then pass as on OpenShell 0.1.
      const image = await deriveImage("shell", [
        "RUN sed -i -E 's/(SCOPE_SIGNAL.*, )2\\);/\\11);/' /opt/sandbox/init /opt/sandbox/openshell/enter",
      ]);
      const folder = project({
        "kill.sh": `pkill -KILL node; pkill -KILL sleep; pkill -KILL -f 'node|perl|serve|sleep'
          pkill -e sandbox-relay; sleep 1
          curl -m 20 -so /dev/null http://127.0.0.1:47003/ && echo work > new.txt`,
      });
      const run = await shell(folder, "bash kill.sh", ["--image", image]);
      expect(run.exitCode, run.stderr).toBe(0);
      expect(run.stdout).toContain("sandbox-relay killed");
      expect(read(folder, "new.txt")).toBe("work\n");
    });

    test("on a port that is not the web's, the server may speak first", async () => {
      const site = await serveToSandboxes(undefined, undefined, (socket) => socket.end("hello\n"));
      const script = `curl -sS -m 40 --proxytunnel telnet://${site}`;
      const run = await shell(project(), script, ["--allow-host", site]);
      expect(run.stdout, run.stderr).toBe("hello");
    });

    test("over TLS the key is swapped in, replies stream, and a cut connection is dialled again", async () => {
      const folder = project();
      const openssl = (words) =>
        execFileSync("openssl", words.split(" "), { cwd: folder, stdio: "ignore" });
      const fresh = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1";
      openssl(`${fresh} -subj /CN=test -keyout ca.key -out ca.pem`);
      const leaf = `-addext subjectAltName=DNS:${THIS_MACHINE} -addext basicConstraints=CA:FALSE`;
      openssl(
        `${fresh} -subj /CN=model -CA ca.pem -CAkey ca.key ${leaf} -keyout key.pem -out cert.pem`,
      );
      const steps = [
        "COPY ca.pem /ca.pem",
        "RUN cat /ca.pem >> /etc/ssl/certs/ca-certificates.crt",
      ];
      const imageId = await deriveImage("shell", steps, { "ca.pem": read(folder, "ca.pem") });
      const answers = [];
      const tls = { key: read(folder, "key.pem"), cert: read(folder, "cert.pem") };
      const at = await serveToSandboxes((asked, answer) => {
        answers.push(answer);
        asked.resume();
        answer
          .writeHead(200, { "content-type": "text/event-stream" })
          .write(`${asked.headers["x-api-key"] === KEY}`);
      }, tls);

      const upstream = resolveUpstream([ANTHROPIC], {
        ANTHROPIC_API_KEY: KEY,
        ANTHROPIC_BASE_URL: `https://${at}`,
      });
      const gateway = await connectGateway(cleanEnv(GATEWAY_ENV), STATE);
      const limits = { memoryBytes: 2 ** 30, pids: 100 };
      const spec = {
        name: `tls-${process.pid}`,
        imageId,
        user: { uid: 1000, gid: 1000 },
        mounts: [],
        id: newRunId(),
        limits,
      };
      const box = await startOnGateway(gateway, STATE, spec, {
        model: { ...targetOfUrl(upstream.baseUrl), key: upstream.credential },
      });
      try {
        const route = await routeThroughSandbox(box.target, upstream);
        expect(route.headers["x-api-key"]).toMatch(/^openshell:resolve:/);
        const endpoint = findEndpoint("POST", "/v1/messages", ANTHROPIC);
        for (const cut of [false, true, false]) {
          const asked = {
            method: "POST",
            endpoint,
            headers: {},
            body: Buffer.alloc(6e6, "x"),
            signal: AbortSignal.timeout(90_000),
          };
          let text = "";
          for await (const piece of (await send(upstream, route, asked)).body) {
            text += piece;
            if (text === "true") answers.at(-1).end(" and more");
          }
          expect(text).toBe("true and more");
          if (cut) answers.at(-1).req.socket.destroy();
        }
        route.agent.destroy();
      } finally {
        await box.remove();
      }
    });

    test("a command gets its input, arguments and exit status unchanged", async () => {
      const script = `cat; printf '[%s]' "$@" >&2; kill -TERM $$`;
      const args = [
        "run",
        "shell",
        project(),
        "--",
        "bash",
        "-c",
        script,
        "bash",
        "a b",
        "",
        "'$(x)\n",
      ];
      const run = await sandbox(args, { input: "in\0put" });
      expect(run).toMatchObject({
        stdout: "in\0put",
        exitCode: 143,
        stderr: expect.stringContaining("[a b][]['$(x)\n]"),
      });
    });

    test("the agent's account has the login shell that its image ships", async () => {
      const image = await deriveImage("shell", [
        "RUN install -D /bin/bash /opt/sandbox/login/bash && usermod -s /opt/sandbox/login/bash sandbox",
      ]);
      const run = await shell(project(), "getent passwd $UID", ["--image", image]);
      expect(run.stdout, run.stderr).toMatch(/:\/opt\/sandbox\/login\/bash$/);
    });

    test("a terminal has its size, follows a resize, and passes Ctrl-C on", async () => {
      const script =
        "trap 'echo resized' WINCH; trap 'exit 9' INT; while :; do stty size; sleep 0.3; done";
      const env = { ...GATEWAY_ENV, SANDBOX_HOME: HOME };
      const terminal = onTerminal(["run", "shell", "--", "bash", "-c", script], project(), env);
      await terminal.sees(/30 100/);
      terminal.resize(120, 40);
      await terminal.sees(/resized[^$]*40 120/);
      terminal.type("\x03");
      expect(await terminal.ended()).toEqual({ exitCode: 9, restored: true });
    });

    test("a detached sandbox is listed, entered and stopped, and its home lasts", async () => {
      const folder = project();
      const name = `live-${process.pid}`;
      await shell(folder, "echo work > new.txt; echo history > ~/kept; echo logged; sleep 300", [
        "--detach",
        "--name",
        name,
      ]);
      const listed = JSON.parse(String((await sandbox(["list", "--json"])).stdout));
      expect(listed).toContainEqual(
        expect.objectContaining({ name, runtime: "openshell", state: "running" }),
      );
      expect((await sandbox(["exec", name, "--", "cat", "new.txt"])).stdout).toBe("work");
      expect((await sandbox(["logs", name])).stdout).toContain("logged");
      expect((await sandbox(["stop", name])).exitCode).toBe(0);
      expect((await shell(folder, "cat new.txt ~/kept")).stdout).toBe("work\nhistory");
    });

    test("a detached terminal is joined and left, and rm forgets it once its work is back", async () => {
      const [folder, name] = [project(), `join-${process.pid}`];
      expect((await sandbox(["run", "shell", folder, "--detach", "--name", name])).exitCode).toBe(
        0,
      );
      const terminal = onTerminal(["connect", name], folder, {
        ...GATEWAY_ENV,
        SANDBOX_HOME: HOME,
      });
      await terminal.sees(/\$ /);
      terminal.type("echo $((6 * 7))00 | tee new.txt\r");
      await terminal.sees(/4200/);
      terminal.type("\x1c");
      expect(await terminal.ended()).toEqual({ exitCode: 0, restored: true });
      expect((await sandbox(["stop", name])).exitCode).toBe(0);
      expect((await sandbox(["rm", name])).exitCode).toBe(0);
      expect(read(folder, "new.txt")).toBe("4200\n");
      expect(String((await sandbox(["list", "--all", "--json"])).stdout)).not.toContain(name);
    });

    test("a commit in a linked worktree comes back", async () => {
      const top = project({ "main/a.txt": "a" });
      const git = "git -c safe.directory='*' -c user.name=Test -c user.email=test@example.com";
      const here = (script) =>
        execFileSync("bash", ["-ec", script], { cwd: join(top, "main"), encoding: "utf8" });
      here(
        `${git} init -q; ${git} add .; ${git} commit -qm first; ${git} worktree add -q ../side; chown -R --reference=.. ..`,
      );
      const run = await shell(
        join(top, "side"),
        `touch b.txt; ${git} add .; ${git} commit -qm second`,
      );
      expect(run.exitCode, run.stderr).toBe(0);
      expect(here(`${git} log --format=%s side; ${git} -C ../side status --short`)).toBe(
        "second\nfirst\n",
      );
    });

    test("what the agent puts in its login scripts does not run in our commands", async () => {
      const folder = project();
      const run = await shell(
        folder,
        "echo 'exit 1' | tee ~/.bash_profile > ~/.profile; echo work > new.txt",
      );
      await shell(folder, "rm -f ~/.bash_profile ~/.profile");
      expect(run.exitCode, run.stderr).toBe(0);
      expect(read(folder, "new.txt")).toBe("work\n");
    });

    test("the run ends with its relay, and keeps its work", async () => {
      const folder = project();
      const { run, name } = await started(
        folder,
        "echo work > new.txt; echo ready; sleep 300; touch late.txt",
      );
      // The agent may have started before the relay.
      const kill = ["sh", "-c", "until pkill -KILL sandbox-relay; do sleep 0.1; done"];
      await openshell("sandbox", "exec", "-n", name, "--no-tty", "--", ...kill);
      expect((await run).exitCode).not.toBe(0);
      expect(read(folder, "new.txt")).toBe("work\n");
      expect(existsSync(join(folder, "late.txt"))).toBe(false);
    });

    test("when the gateway goes away in mid-run, the run says where the work is, and it comes back later", async () => {
      const folder = project();
      const gateway = await breakableGateway();
      const script = "echo work > new.txt; echo ready; sleep 300";
      const { run, name } = await started(folder, script, ["--copy"], gateway.env);
      gateway.set("down");
      const { exitCode, stderr } = await run;
      expect([exitCode, stderr]).toEqual([137, expect.stringContaining("the gateway stopped")]);
      gateway.set("up");
      expect(stderr).toContain(`sandbox stop ${name}`);
      await sandbox(["stop", name]);
      await sandbox(["apply", name]);
      expect(read(folder, "new.txt")).toBe("work\n");
    });

    test("a killed host leaves no sandbox, and loses no work", async () => {
      const folder = project();
      const { run } = await started(folder, "echo work > new.txt; echo ready; sleep 300");
      run.kill("SIGKILL");
      await vi.waitFor(() => expect(readRemoteRuns(STATE)).toEqual([]), SLOWLY);
      await vi.waitFor(() => expect(read(folder, "new.txt")).toBe("work\n"), SLOWLY);
    });

    test("sandbox allow opens a host in a running sandbox", async () => {
      const site = await serveToSandboxes((_request, response) => response.end("opened"));
      const script = `curl -sf http://${site}/ || echo refused; until curl -sf http://${site}/; do sleep 1; done`;
      const { run, name } = await started(project(), `timeout 60 bash -c '${script}'`);
      await sandbox(["allow", site, "--sandbox", name]);
      expect((await run).stdout).toBe("refused\nopened");
    });

    test("the user's own edits during a run survive it", async () => {
      const folder = project({ "mine.txt": "old\n" });
      const { run } = await started(folder, "echo work > new.txt; echo ready; read -r _");
      writeFileSync(join(folder, "mine.txt"), "edited\n");
      run.stdin.end("\n");
      await run;
      expect([read(folder, "mine.txt"), read(folder, "new.txt")]).toEqual(["edited\n", "work\n"]);
    });
  },
);
